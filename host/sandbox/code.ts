import type { Awaitable } from '../wire/awaitable.ts'
import type { Entry } from './boundary.ts'
import type { Plan } from './component/plan.ts'
import type { ExtismBlueprint } from './kinds/pdk/abi.ts'
import type { Machine } from './machine.ts'

/** What is known of a binary once it has been checked, as plain data. */
export type Blueprint = { kind: 'plugin'; plan: Plan } | { kind: 'component'; plan: Plan } | ExtismBlueprint

/** A binary that has been checked and metered. This is what the cache holds. */
export interface Prepared {
  blueprint: Blueprint
  modules: Uint8Array[]
}

/** A compiled plugin. All its instances share it, and so do all plugins with the same binary. */
export interface Code {
  /** The SHA-256 of the original binary. */
  hash: string
  blueprint: Blueprint
  modules: WebAssembly.Module[]
}

/** A guest of one kind, linked to its machine. */
export interface Program {
  /** Calls the guest, and hands its result to `machine.take`. Whatever it throws ends the instance. */
  run(entry: Entry): Awaitable<void>
  /** Notes what the host holds for the guest. The function that it returns goes back to that, or says that it cannot. */
  mark(): () => boolean
  /** What the host holds for the guest, as a value that JSON with tags can hold, or undefined if it cannot be copied. */
  save?(): unknown
  /** Takes on what `save` gave. The program was linked while `budget.dormant`, so none of the guest's code has run. */
  load?(saved: unknown): void
}

/** Instantiates code of one kind, and runs its start functions. */
export type Linker = (code: Code, machine: Machine) => Program
