// What a metered module and its Budget agree on.
import type { FunctionType } from './types.ts'

/** The module of the meter's imports, the name of its custom section, and the start of each name that it exports. */
export const NAMESPACE = 'mortise:meter'

/** The functions that a metered module imports from its budget. */
export const HOOKS = {
  /** The counter fell below zero, to the value given, and has been set to zero. Returns a `Verdict`. */
  ask: { params: ['i32'], results: ['i32'] },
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
  /** The `fill` and `balance` of the instance that was linked before this one. */
  fillOthers: { params: ['i32', 'i32'], results: [] },
  balanceOfOthers: { params: ['i32'], results: ['i32'] },
} satisfies Record<string, FunctionType>

export type Hook = keyof typeof HOOKS

export const Verdict = { proceed: 0, wait: 1, stop: 2 } as const

/** The functions that a metered module exports to its budget. */
export interface Controls {
  /** Sets this instance's counter, and those of the `others` linked before it. One call from JavaScript does them all. */
  fill(fuel: number, others: number): void
  /** The sum of those counters. */
  balance(others: number): number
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
