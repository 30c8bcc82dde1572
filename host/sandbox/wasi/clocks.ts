import type { Part, U64 } from './part.ts'
import type { Pollable } from './poll.ts'
import type { Wasi } from './wasi.ts'

/** In nanoseconds. The host's clocks promise no more than milliseconds. */
export const RESOLUTION = 1_000_000

/** Both clocks, in milliseconds. */
export const clocks = (wasi: Wasi): { ms: number; monotonic: number } => wasi.ask('clock.now')

export const nanoseconds = (ms: number): bigint => BigInt(Math.floor(ms)) * 1_000_000n + BigInt(fraction(ms, 1))
export const milliseconds = (ns: U64): number => Number(ns) / 1e6

export function datetime(ms: number): { seconds: number; nanoseconds: number } {
  const since = Math.max(0, ms)
  return { seconds: Math.floor(since / 1000), nanoseconds: fraction(since, 1000) }
}

/** The nanoseconds past the last whole `unit` of milliseconds. */
const fraction = (ms: number, unit: number): number => Math.floor((ms % unit) * 1e6)

const timer = (due: number): Pollable => ({ kind: 'pollable', due })

export const CLOCKS: Part['interfaces'] = {
  'clocks/monotonic-clock': {
    now: (wasi) => nanoseconds(clocks(wasi).monotonic),
    resolution: () => RESOLUTION,
    'subscribe-instant': (_, when: U64) => timer(milliseconds(when)),
    'subscribe-duration': (wasi, duration: U64) => timer(clocks(wasi).monotonic + milliseconds(duration)),
  },
  'clocks/wall-clock': {
    now: (wasi) => datetime(clocks(wasi).ms),
    resolution: () => ({ seconds: 0, nanoseconds: RESOLUTION }),
  },
}
