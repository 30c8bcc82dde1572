import type { Awaitable } from '../../wire/awaitable.ts'
import type { CoreFunction, GuardOptions } from './guard.ts'
import type { GuestMemory } from './memory.ts'
import type { WitFunc } from './plan.ts'

/** Meets an import with a core function, which reads and writes memory itself and charges for its own work. */
export interface RawBinding {
  raw(memory: GuestMemory): CoreFunction
  /** Under `suspend`, it may return a promise. */
  waits?: boolean
}

/**
 * Meets an import with a function on values, whose forms docs/components.md lists. Lifting and lowering them is charged
 * as fuel. A result that does not fit its type ends the guest with the Fault `invalid-output`.
 *
 * @example
 * const read: ValueBinding = { call: (stream: Stream, length: number) => ({ tag: 'ok', val: stream.read(length) }) }
 */
export interface ValueBinding {
  call(...values: never[]): Awaitable<unknown>
  /** Under `suspend`, it may return a promise. */
  waits?: boolean
}

export type Binding = RawBinding | ValueBinding

export interface LinkOptions extends GuardOptions {
  /** Asked for each import that the component can call. Undefined leaves it unmet, and linking fails. */
  resolve(interfaceName: string, functionName: string, func: WitFunc): Binding | undefined
  /** The guest dropped a resource of the host's, named like `wasi:io/streams@0.2.3#input-stream`. */
  drop?(resourceName: string, rep: unknown): void
}

/** An exported function in its core form, for a driver that knows its type. */
export interface RawExport {
  /** Returns a promise under `suspend`. */
  core(...args: (number | bigint)[]): Awaitable<number>
  memory: GuestMemory
  /** Lets the guest free what `core` returned. Call it once the result has been read. */
  postReturn(result: number): void
}

export interface LinkedExport {
  /** Undefined for an import that the component only passes on, which cannot be called either. */
  readonly raw: RawExport | undefined
  /**
   * Calls it with values. The Fault `invalid-input` is thrown before the guest runs, and leaves the instance whole.
   */
  call(...values: unknown[]): Awaitable<unknown>
}

/** The handle tables as plain data. A host resource's `rep` is whatever its binding returned. */
export type SavedHandles = { slots: ({ resource: number; rep: unknown; own: boolean } | null)[]; free: number[] }[]

/** One instance of a component. */
export interface Linked {
  /** In the order of `Plan.exports`. */
  readonly exports: LinkedExport[]
  /** In the order of `Plan.instances`. */
  readonly instances: WebAssembly.Instance[]
  readonly handles: {
    /** How many are open. */
    readonly count: number
    /** Goes up with each handle that is opened or closed, and with each `restore`. */
    readonly changes: number
    save(): SavedHandles
    /** Puts the tables back, and runs no destructor. */
    restore(saved: SavedHandles): void
  }
  /** Drops a resource of the guest's that an export returned, as a number. */
  drop(handle: number): Awaitable<void>
}
