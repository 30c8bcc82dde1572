import type { Steps } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import type { Tagged } from '../component/abi/value.ts'
import type { Wasi } from './wasi.ts'

/** A `u64`, which is a bigint only past the exact range of a number. */
export type U64 = number | bigint

/** What stands behind a handle. It is plain data, so a copy of it is a snapshot. */
export interface Resource {
  kind: string
}

/** A function of WASI, on the values of docs/components.md. */
export type Func = Immediate | { steps: Stepwise; waits: boolean }
type Immediate = (wasi: Wasi, ...values: never[]) => unknown
type Stepwise = (wasi: Wasi, ...values: never[]) => Steps<unknown>

/** Functions by their names, with no `[method]` or `[static]` in front. */
export type Interface = Record<string, Func>

/** What one kind of resource does. */
export interface Behaviour {
  /** At most `length` bytes, or null at the end. */
  read?(wasi: Wasi, stream: never, length: number): Steps<Uint8Array | null>
  write?(wasi: Wasi, stream: never, bytes: Uint8Array): Steps<void>
  drop?(wasi: Wasi, resource: never): void
  /** It shares objects with other resources, which a journal's JSON cannot say. */
  shares?: boolean
}

/** As much of WASI as is loaded in one piece. */
export interface Part {
  /** By names such as `io/streams`. */
  interfaces: Record<string, Interface>
  kinds?: Record<string, Behaviour>
}

/** A function that may suspend the guest. Under JSPI a start function cannot call it. */
export const waits = (steps: Stepwise): Func => ({ steps, waits: true })

export const ok = (val?: unknown): Tagged => ({ tag: 'ok', val })
export const err = (val?: unknown): Tagged => ({ tag: 'err', val })

/** A service's fault is the guest's to handle. Any other error is the end of the guest, and is thrown on. */
export function serviceFault(error: unknown): Fault {
  if (error instanceof Fault && error.code !== 'trap') return error
  throw error
}

/** Such as `ENOENT` for a failure of the outside world, and else the code of the fault itself. */
export function causeOf(error: unknown): string {
  const { code, details } = serviceFault(error)
  return (code === 'failed' && (details as { code?: string } | undefined)?.code) || code
}
