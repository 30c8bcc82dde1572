import type { Disposer } from '../kernel/scope.ts'
import type { Clock } from '../kernel/time.ts'

interface Alarm {
  due: number
  ring(): void
}

/** Go's runtime does not start if the monotonic clock reads zero. */
const FIRST_READING_MS = 1000

/** A clock that stands still until it is moved. */
export class FakeClock implements Clock {
  readonly #start: number
  readonly #alarms = new Set<Alarm>()
  #elapsed = FIRST_READING_MS

  constructor(start: Date) {
    this.#start = start.getTime() - FIRST_READING_MS
  }

  now(): number {
    return this.#start + this.#elapsed
  }

  monotonic(): number {
    return this.#elapsed
  }

  after(ms: number, ring: () => void): Disposer {
    const alarm = { due: this.#elapsed + ms, ring }
    this.#alarms.add(alarm)
    return (): void => void this.#alarms.delete(alarm)
  }

  /** Moves to the next alarm and rings it, if that is no later than `limit`. Otherwise moves to `limit`, and is false. */
  step(limit: number): boolean {
    let next: Alarm | undefined
    for (const alarm of this.#alarms) if (alarm.due <= limit && (!next || alarm.due < next.due)) next = alarm
    this.#elapsed = Math.max(this.#elapsed, next?.due ?? limit)
    if (!next) return false
    this.#alarms.delete(next)
    next.ring()
    return true
  }
}
