import type { Disposer } from './scope.ts'

/** The time that plugins see. Limits are kept by the real clock, whatever this one says. */
export interface Clock {
  /** Milliseconds since 1970. */
  now(): number
  /** Milliseconds since some fixed moment. It never goes back. */
  monotonic(): number
  after(ms: number, callback: () => void): Disposer
}

// Node reaches the global through a getter, which would cost as much as the reading itself.
const { performance } = globalThis

export const now = (): number => performance.now()

export const realClock: Clock = {
  now: () => Date.now(),
  monotonic: now,
  after(ms, callback): Disposer {
    const timer = setTimeout(callback, ms)
    return () => clearTimeout(timer)
  },
}

/** A timer for housekeeping, which does not keep the process alive. */
export function inBackground(ms: number, callback: () => void): Disposer {
  const timer = setTimeout(callback, ms)
  timer.unref?.()
  return () => clearTimeout(timer)
}

/** Waits for a promise, but no longer than `ms`. */
export async function atMost(ms: number, promise: Promise<unknown>): Promise<void> {
  let cancel: Disposer | undefined
  const late = new Promise<void>((resolve) => {
    cancel = realClock.after(ms, resolve)
  })
  await Promise.race([promise, late]).finally(cancel)
}

/** How long plugins may keep the thread before timers and I/O get their turn. */
const TURN_MS = 4

let defer: ((task: () => void) => unknown) | undefined = globalThis.setImmediate ?? setTimeout
const waiting: (() => void)[] = []
let turnStart: number | undefined
let ioIsWaiting = false
let heldSince: number | undefined

/** Sets how the next round of the event loop is reached. Without a way, plugins never give the thread back. */
export function takeTurnsBy(way: typeof defer): void {
  defer = way
}

/** Gives the next round of the event loop to I/O alone. Rounds in a row can take as long as one turn of the plugins'. */
export function favourIo(): void {
  ioIsWaiting = waiting.length > 0
}

/** Wakes one waiter for each round of the event loop, so a timer is late by one turn however many guests spin. */
function nextTurn(): void {
  if (ioIsWaiting) {
    ioIsWaiting = false
    heldSince ??= now()
    if (now() - heldSince < TURN_MS) return void defer?.(nextTurn)
  }
  heldSince = undefined
  turnStart = undefined
  const resume = waiting.shift()
  if (!resume) return
  pause()
  resume()
}

/** A promise to wait for, if plugins have had this thread for long enough. */
export function pause(time: number = now()): Promise<void> | undefined {
  if (!defer) return undefined
  if (turnStart === undefined) {
    turnStart = time
    defer(nextTurn)
  }
  return time - turnStart < TURN_MS ? undefined : new Promise((resume) => waiting.push(resume))
}
