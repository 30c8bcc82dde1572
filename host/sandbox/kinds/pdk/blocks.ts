import { PAGE_BYTES } from '../../../meter/format.ts'
import { BYTES_PER_FUEL } from '../../../meter/rules.ts'
import { MAX_VALUE_BYTES } from '../../../wire/codec.ts'
import { Fault } from '../../../wire/fault.ts'
import { tooManyBytes } from '../../../wire/limits.ts'
import { Misfit } from '../../../wire/problem.ts'
import type { Guard } from '../../component/guard.ts'
import { GuestMemory, trap } from '../../component/memory.ts'
import { INPUT_AT } from './words.ts'

/** The least that a block takes. It is about what the host needs to keep track of one, so that is counted too. */
const GRAIN = 64
/** The high half of an address is a serial number, so a block that is freed twice does not free the next in its place. */
const SERIAL = 2 ** 32
const SERIALS = { first: 2 ** 8, last: 2 ** 21 - 1 }

const encoder = new TextEncoder()
const decoder = new TextDecoder('utf-8', { ignoreBOM: true })

/** A length rounded up by an eighth at most, so that a freed block fits others of about its size. */
function roomFor(length: number): number {
  const step = Math.max(GRAIN, 2 ** (28 - Math.clz32(length)))
  return Math.max(GRAIN, Math.ceil(length / step) * step)
}

/** Extism's own memory, through which all data passes between a plugin and its host. A block lasts for one call. */
export class Blocks {
  readonly memory: GuestMemory
  readonly #guard: Guard
  readonly #grow: (pages: number) => number
  readonly #wasm: WebAssembly.Memory
  readonly #lengths = new Map<number, number>()
  /** The places of freed blocks, by their room. */
  readonly #freed = new Map<number, number[]>()
  #size = 0
  #top = INPUT_AT
  #serial = SERIALS.first

  constructor(guard: Guard, words: WebAssembly.Exports) {
    this.#guard = guard
    this.#grow = words.grow as (pages: number) => number
    this.#wasm = words.memory as WebAssembly.Memory
    this.memory = new GuestMemory(guard, 'utf8', this.#wasm)
  }

  /** Forgets every block. The next one lies at `INPUT_AT`. */
  reset(): void {
    this.#lengths.clear()
    if (this.#freed.size > 0) this.#freed.clear()
    this.#top = INPUT_AT
    this.#serial = SERIALS.first
  }

  /** A block of zeros. */
  alloc(length: number): number {
    const address = this.#reserve(length)
    this.memory.fill(address, length)
    return address
  }

  store(content: Uint8Array | string): number {
    const bytes = typeof content === 'string' ? encoder.encode(content) : content
    const address = this.#reserve(bytes.length)
    this.memory.set(address, bytes)
    return address
  }

  free(address: number): void {
    const length = this.#lengths.get(address)
    if (length === undefined) return
    this.#lengths.delete(address)
    const room = roomFor(length)
    const place = address >>> 0
    if (place + room === this.#top) this.#top = place
    else if (!this.#freed.get(room)?.push(place)) this.#freed.set(room, [place])
  }

  /** Undefined if no block starts there. */
  lengthOf(address: number): number | undefined {
    return this.#lengths.get(address)
  }

  /** A view of a block, which is good until the next one is made. */
  read(address: number): Uint8Array {
    const length = this.#lengths.get(address)
    if (length === undefined) throw trap(`the address ${address}, where no block starts`)
    if (length > MAX_VALUE_BYTES) throw Misfit.fault(tooManyBytes(), 'output')
    this.#guard.budget.charge(length)
    return this.memory.bytes(address, length)
  }

  /** Reads a block as text, and frees it. */
  takeText(address: number): string {
    const text = decoder.decode(this.read(address))
    this.free(address)
    return text
  }

  #reserve(length: number): number {
    // A length that is negative or beyond any memory is left for the budget to refuse.
    const room = length >= 0 && length < 2 ** 31 ? roomFor(length) : 2 ** 32
    const place = (this.#freed.size > 0 && this.#freed.get(room)?.pop()) || this.#extend(room)
    this.#guard.budget.charge(length / BYTES_PER_FUEL)
    this.#serial = this.#serial < SERIALS.last ? this.#serial + 1 : SERIALS.first
    const address = this.#serial * SERIAL + place
    this.#lengths.set(address, length)
    return address
  }

  #extend(room: number): number {
    const place = this.#top
    const top = place + room
    if (top > this.#size) {
      const pages = Math.ceil((top - this.#wasm.buffer.byteLength) / PAGE_BYTES)
      if (pages > 0 && this.#guard.confine(this.#grow, pages) === -1) {
        throw new Fault('out-of-memory', 'Its blocks do not fit in a memory.')
      }
      this.#size = this.#wasm.buffer.byteLength
    }
    this.#top = top
    return place
  }
}
