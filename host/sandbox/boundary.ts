// All that passes between a guest and its host, as plain data. So the same guest runs on this thread, on another one,
// or against a journal.
import type { Call, CallKind } from '../kernel/calls/call.ts'
import type { Disposer } from '../kernel/scope.ts'
import type { Snapshot } from '../meter/store.ts'
import type { Awaitable } from '../wire/awaitable.ts'
import type { Encoded } from '../wire/codec.ts'
import type { FaultData } from '../wire/fault.ts'

export { FUEL_RULES } from '../meter/rules.ts'

/** The host enters the guest. */
export interface Entry {
  kind: CallKind
  /** The capability, the topic or the phase. */
  name: string
  input: Encoded
  /** Only an event has this. */
  meta: Encoded | undefined
  fuel: number
  memory: number
  /** For a replay, in place of `poll`: it is stopped at the first end of a slice by which it has burned this much. */
  stopAt?: number
  /** For a replay, in a guest's first entry: it goes on from where another instance of the same code was saved. */
  resume?: GuestState
}

/** An instance between two entries. */
export interface GuestState {
  snapshot: Snapshot
  /** What `Program.save` gave. */
  program: unknown
  /** It goes back to this state after every entry. */
  resets: boolean
}

/** The contract's `fault`. */
export interface GuestFault {
  code: string
  message: string
  details: Encoded | undefined
  transient: boolean
}

export interface Result {
  value?: Encoded
  fault?: GuestFault
}

/** The guest asks the host: one of the functions of the contract's `registry` and `bus`. */
export interface Request {
  op: 'call' | 'begin' | 'next' | 'cancel' | 'emit' | 'dispatch'
  name: string
  /** It may be a view of the guest's memory, good until the guest runs again. */
  input: Encoded
  ticket: number
  /** The guest cannot wait for the answer. */
  sync: boolean
}

export interface Answer extends Result {
  ticket?: number
  /** What other plugins burned for it, which the guest pays. */
  fuel: number
  /** There is no answer: the guest must end. */
  stop?: boolean
}

/** The guest has left. After any end but the first two it is never entered again, nor after `spent`. */
export interface Exit {
  end: 'returned' | 'spent' | 'stopped' | 'fuel' | 'memory' | 'crashed'
  /** Why it crashed. */
  fault: FaultData | undefined
  fuel: number
  memory: number
}

/** The host, as a guest sees it during one entry. None of these throws. */
export interface World {
  /** The work that the entry is for, where there is a kernel. */
  readonly call?: Call
  ask(request: Request): Awaitable<Answer>
  /** Whether to go on, asked at the end of each slice of fuel. */
  poll(): Awaitable<boolean>
  /** Takes the guest's result, which may be a view of its memory and is good only until this returns. */
  take(result: Result): void
  /** In place of `take`, for a new value within the limits, where nothing on its way needs it as bytes. */
  takeValue?(value: unknown): void
  /** For a guest on another thread, which cannot poll: says when it must stop. */
  watch(onStop: () => void): Disposer
}

/** One instance of a plugin, wherever it runs. */
export interface Guest {
  enter(entry: Entry, world: World): Awaitable<Exit>
  /** Its state between two entries, unless a new instance could not take that on. */
  save(): Awaitable<GuestState | undefined>
  dispose(): void
}
