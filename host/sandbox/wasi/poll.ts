import type { Steps } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import { clocks } from './clocks.ts'
import { type Part, serviceFault, waits } from './part.ts'
import type { Wasi } from './wasi.ts'

/** A longer sleep is taken in pieces, so that it is the call's deadline that ends it. */
const MAX_SLEEP_MS = 60_000
/** Go's runtime sleeps for a millisecond to yield, even in a panic. Where a guest cannot wait, that ends at once. */
const MAX_YIELD_MS = 2

/** Streams do their waiting inside `read` and `write`, so with neither field it is ready. */
export interface Pollable {
  kind: 'pollable'
  /** By the monotonic clock, in milliseconds. */
  due?: number
  /** Something that only the guest itself can bring about. */
  until?: { settled: boolean }
}

export const alwaysReady = (): Pollable => ({ kind: 'pollable' })

/** Waits until one is ready, and lists the places of all that are. */
export function* poll(wasi: Wasi, pollables: Pollable[]): Steps<number[]> {
  const first = pollables.reduce((earliest, { due = Infinity }) => Math.min(earliest, due), Infinity)
  for (let now = first < Infinity ? clocks(wasi).monotonic : 0; ; ) {
    const ready = pollables.flatMap((pollable, index) => (isReady(pollable, now) ? [index] : []))
    if (ready.length > 0) return ready
    if (first === Infinity) {
      throw new Fault(
        'trap',
        'The plugin waits for nothing, or for the response to a request that it has not finished.',
      )
    }
    const ms = Math.min(Math.ceil(first - now), MAX_SLEEP_MS)
    yield* sleep(wasi, ms)
    // A timer may fire a little early, and at the edge the clock may not have moved at all.
    now = Math.max(now + ms, clocks(wasi).monotonic)
  }
}

/** WASI has no error for a sleep that fails, as one does in the `sync` placement. */
function* sleep(wasi: Wasi, ms: number): Steps<void> {
  try {
    yield* wasi.call('timer.sleep', { ms })
  } catch (error) {
    const fault = serviceFault(error)
    if (ms > MAX_YIELD_MS) wasi.machine.fail(fault)
  }
}

const isReady = ({ due = 0, until }: Pollable, now: number): boolean => until?.settled ?? due <= now

export const POLL: Part['interfaces'] = {
  'io/poll': {
    poll: waits(poll),
    'pollable.ready': (wasi, pollable: Pollable) => isReady(pollable, pollable.due ? clocks(wasi).monotonic : 0),
    'pollable.block': waits((wasi, pollable: Pollable) => poll(wasi, [pollable])),
  },
}
