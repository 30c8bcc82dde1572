import type { Steps } from '../../../wire/awaitable.ts'
import { FUEL } from '../../component/abi/boundary.ts'
import type { GuestMemory } from '../../component/memory.ts'
import { refusal } from '../files.ts'
import type { U64 } from '../part.ts'
import { MAX_TRANSFER_BYTES } from '../streams.ts'
import type { Wasi } from '../wasi.ts'

/** Buffers in one read or write, and subscriptions in one poll. It is `IOV_MAX` on Linux. */
const MAX_LIST_LENGTH = 1024

export interface Caller {
  wasi: Wasi
  memory: GuestMemory
}

/** A function of preview 1. It gives an error number by throwing a fault. */
// biome-ignore lint/suspicious/noConfusingVoidType: most return nothing, and those that call a service return steps
export type Syscall = (caller: Caller, ...args: never[]) => Steps<unknown> | void

export const failing =
  (code: string): Syscall =>
  (): never => {
    throw refusal(code)
  }

export const nothing: Syscall = () => {}

export function put({ wasi, memory }: Caller, at: number, bytes: Uint8Array): void {
  wasi.machine.budget.charge(bytes.length * FUEL.byte)
  memory.bytes(at, bytes.length).set(bytes)
}

/** Every structure of preview 1 can be written as 64-bit words, since its small fields share words. */
export function words(...values: U64[]): Uint8Array {
  const view = new DataView(new ArrayBuffer(8 * values.length))
  for (const [index, value] of values.entries()) view.setBigUint64(8 * index, BigInt(value), true)
  return new Uint8Array(view.buffer)
}

/** The addresses of the items of a list. */
export function items({ wasi }: Caller, at: number, count: number, size: number): number[] {
  if (count > MAX_LIST_LENGTH) throw refusal('EINVAL')
  wasi.machine.budget.charge(count * size * FUEL.item)
  return Array.from({ length: count }, (_, index) => at + index * size)
}

/** A list of buffers, cut to the size of one transfer, however many of them point at the same memory. */
export class Buffers {
  readonly length: number = 0
  readonly #caller: Caller
  readonly #pieces: [at: number, start: number, end: number][] = []

  constructor(caller: Caller, list: number, count: number) {
    this.#caller = caller
    for (const at of items(caller, list, count, 8)) {
      const end = Math.min(this.length + caller.memory.u32(at + 4), MAX_TRANSFER_BYTES)
      this.#pieces.push([caller.memory.u32(at), this.length, end])
      this.length = end
    }
  }

  gather(): Uint8Array {
    const { wasi, memory } = this.#caller
    wasi.machine.budget.charge(this.length * FUEL.byte)
    const bytes = new Uint8Array(this.length)
    for (const [at, start, end] of this.#pieces) bytes.set(memory.bytes(at, end - start), start)
    return bytes
  }

  scatter(bytes: Uint8Array): void {
    for (const [at, start, end] of this.#pieces) put(this.#caller, at, bytes.subarray(start, end))
  }
}
