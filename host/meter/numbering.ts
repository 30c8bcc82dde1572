import { HOOKS, type Hook } from './contract.ts'
import type { Outline } from './outline.ts'
import type { FunctionType } from './types.ts'

/** The functions that the meter appends to every module. */
export const ROUTINES = {
  refuel: { params: [], results: [] },
  payForBytes: { params: ['i32'], results: ['i32'] },
  payForElements: { params: ['i32'], results: ['i32'] },
  fill: HOOKS.fillOthers,
  balance: HOOKS.balanceOfOthers,
  trap: { params: [], results: [] },
  save: { params: [], results: [] },
  load: { params: [], results: [] },
} satisfies Record<string, FunctionType>

export type Routine = keyof typeof ROUTINES

export const HOOK_NAMES = Object.keys(HOOKS) as Hook[]
export const ROUTINE_NAMES = Object.keys(ROUTINES) as Routine[]

/**
 * Where everything is in the metered module. Its functions are the original imports, the hooks, the original
 * functions, the routines and the gates. The counter is its last global.
 */
export class Numbering {
  readonly counter: number
  /**
   * For each import of which a reference is made, the function that stands in for it and checks the fuel first.
   * Without one, a guest could reach the host through a table again and again with no check between.
   */
  readonly gates = new Map<number, number>()
  readonly #firstHook: number
  readonly #firstRoutine: number

  constructor({ imported, functions, globals }: Outline, referenced: Set<number>) {
    this.counter = globals.length
    this.#firstHook = imported.function
    this.#firstRoutine = functions.length + HOOK_NAMES.length
    for (const func of referenced) {
      if (func < imported.function) this.gates.set(func, this.#firstRoutine + ROUTINE_NAMES.length + this.gates.size)
    }
  }

  function(original: number): number {
    return original < this.#firstHook ? original : original + HOOK_NAMES.length
  }

  reference(original: number): number {
    return this.gates.get(original) ?? this.function(original)
  }

  hook(name: Hook): number {
    return this.#firstHook + HOOK_NAMES.indexOf(name)
  }

  routine(name: Routine): number {
    return this.#firstRoutine + ROUTINE_NAMES.indexOf(name)
  }
}
