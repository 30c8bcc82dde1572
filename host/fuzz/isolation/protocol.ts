// What passes between the command and the process that runs the cases.
import type { Kind } from './kinds.ts'

export interface Orders {
  /** The fuzzer's own temporary folder. */
  root: string
  seed: number
  /** The number of the first case. */
  from: number
  runs: number
  time: number
  kinds: Kind[]
}

export interface Tally {
  cases: Partial<Record<Kind, number>>
  reached: Record<string, number>
}

/** Files in `root`, which outlast a process that dies: the case that it is at, and why it ended if that was a breach. */
export const POSITION = 'position'
export const VERDICT = 'verdict'
