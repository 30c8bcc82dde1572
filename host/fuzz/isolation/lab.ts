import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import type { Random } from '../random.ts'

/** How many folders deep all work is done. No case has as many `..` in all its paths, so none can climb out. */
export const NESTING = 12

export const nestedIn = (root: string): string => join(root, ...Array<string>(NESTING).fill('in'))

/** One case. It throws a `Breach` if a promise does not hold. */
export type Case = (random: Random, lab: Lab) => Promise<void>

/** What the cases of one process share. */
export class Lab {
  /** Deep inside the fuzzer's own temporary folder. */
  readonly folder: string
  /** How often each thing of note has happened. They show that the cases get somewhere. */
  readonly reached: Record<string, number> = {}
  readonly #made = new Map<unknown, unknown>()

  constructor(root: string) {
    this.folder = nestedIn(root)
    mkdirSync(this.folder, { recursive: true })
  }

  note(what: string): void {
    this.reached[what] = (this.reached[what] ?? 0) + 1
  }

  /** What `make` gives, made the first time that it is asked for. */
  once<T>(make: (lab: Lab) => T, key: unknown = make): T {
    if (!this.#made.has(key)) this.#made.set(key, make(this))
    return this.#made.get(key) as T
  }
}
