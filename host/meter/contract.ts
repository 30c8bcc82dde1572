// What a metered module and its Budget agree on.
import type { FunctionType } from './types.ts'

/** The module of the meter's imports, the name of its custom section, and the start of each name that it exports. */
export const NAMESPACE = 'mortise:meter'

/** The name under which the fuel left in the current slice is imported, as a mutable i32. */
export const COUNTER = 'counter'

/** The functions that a metered module imports from its budget. */
export const HOOKS = {
  /** The counter is below zero. Returns a `Verdict`. */
  ask: { params: [], results: ['i32'] },
  /** Suspends until the budget has decided. Returns a `Verdict`. */
  wait: { params: [], results: ['i32'] },
  /** Each takes the size of a growth, and returns it, or one so large that the growth fails. */
  growMemory: { params: ['i32'], results: ['i32'] },
  growTable: { params: ['i32'], results: ['i32'] },
  /** Takes and returns the result of that growth. */
  grown: { params: ['i32'], results: ['i32'] },
  /** State that no snapshot holds is about to change. */
  touch: { params: [], results: [] },
  /** Carry the bits of mutable globals out and in, 32 at a time. */
  put: { params: ['i32'], results: [] },
  take: { params: [], results: ['i32'] },
} satisfies Record<string, FunctionType>

export type Hook = keyof typeof HOOKS

export const Verdict = { proceed: 0, wait: 1, stop: 2 } as const

/** The functions that a metered module exports to its budget. */
export interface Controls {
  /** Lowers the counter, and returns it. JavaScript reaches a global several times faster this way than by `.value`. */
  spend(fuel: number): number
  fill(fuel: number): void
  trap(): never
  /** Passes each mutable global to `put`. */
  save(): void
  /** Sets each mutable global from `take`. */
  load(): void
}

/** The contents of the custom section, as JSON. */
export interface Layout {
  rules: number
  /** Bytes of the memories and tables that the module defines. */
  declared: number
  /** How many it has, with those imported. Each is exported by its number. */
  memories: number
  tables: number
}

export function exportName(name: keyof Controls | 'start' | `${'memory' | 'table' | 'import'}${number}`): string {
  return `${NAMESPACE}/${name}`
}
