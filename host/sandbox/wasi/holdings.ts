import { Fault } from '../../wire/fault.ts'
import type { Wasi } from './wasi.ts'

/** What the host keeps behind one instance's handles, unseen by its memory limit. Two of the largest bodies fit. */
const MAX_HELD_BYTES = 40 * 2 ** 20
/** About what the host spends on a value besides its content, in bytes, and on counting it, in fuel. */
const OVERHEAD = 128

/**
 * Bounds the listings, headers and bodies behind a guest's handles. Resources share these and pass them on, so nothing
 * is subtracted. When the sum passes the limit, what can still be reached is counted again.
 */
export class Holdings {
  /** Never less than what is held. A recount costs fuel, so this is saved too, or a replay would differ. */
  bytes = 0
  readonly #wasi: Wasi

  constructor(wasi: Wasi) {
    this.#wasi = wasi
  }

  /** Counts a value that is about to be kept, and returns it. With no room for it, the guest ends. */
  keep<T>(value: T): T {
    const { machine } = this.#wasi
    const size = sizeOf(value, new Set())
    // A start function has no table yet that says what it has dropped.
    if (this.bytes + size > MAX_HELD_BYTES && !machine.budget.inAllowance) machine.budget.charge(this.#recount())
    this.bytes += size
    if (this.bytes <= MAX_HELD_BYTES) return value
    const message = `The plugin has over ${MAX_HELD_BYTES / 2 ** 20} MiB behind its handles. It must drop those it is done with.`
    return machine.fail(new Fault('too-large', message))
  }

  #recount(): number {
    this.bytes = sizeOf(this.#wasi.resources(), new Set())
    return this.bytes
  }
}

function sizeOf(value: unknown, seen: Set<object>): number {
  if (typeof value === 'string') return OVERHEAD / 4 + value.length
  if (typeof value !== 'object' || value === null || seen.has(value)) return 0
  seen.add(value)
  if (value instanceof Uint8Array) return OVERHEAD + value.length
  return Object.values(value).reduce<number>((size, part) => size + sizeOf(part, seen), OVERHEAD)
}
