import { Fault } from '../../wire/fault.ts'
import { formatDuration } from '../../wire/units.ts'
import type { Call } from '../calls/call.ts'
import { parseLimit } from '../limits.ts'
import { now } from '../time.ts'

/** Times are in milliseconds. */
export interface Supervision {
  /** The wait after the second crash in a row. It doubles with each further one. */
  backoff: number
  /** This many crashes in a row lead to a cool-down, in which calls are refused. */
  crashes: number
  coolDown: number
  /** The time between health checks. */
  health: number
}

export type SupervisionInput = { [Name in keyof Supervision]?: number | string }

/** Written like limits: numbers, text with units, or `'none'`. */
export function parseSupervision(input: SupervisionInput = {}): Supervision {
  const { backoff = 50, crashes = 5, coolDown = 30_000, health = 30_000 } = input
  return {
    backoff: parseLimit('idle', backoff),
    crashes: parseLimit('concurrency', crashes),
    coolDown: parseLimit('idle', coolDown),
    health: parseLimit('timeout', health),
  }
}

/** The host's own work for an event, in fuel, so that a stream of trivial ones is throttled too. */
const FUEL_PER_EVENT = 10_000
const MINUTE = 60_000

/** Decides when a plugin must wait: after crashes, and when it has used up its fuel for background work. */
export class Supervisor {
  crashes = 0
  readonly #plugin: string
  readonly #policy: Supervision
  #streak = 0
  #restartAt = 0
  #lastFault = ''
  /** When the background fuel burned so far will have been earned. A minute's worth may be spent ahead. */
  #earnedAt = 0

  constructor(plugin: string, policy: Supervision) {
    this.#plugin = plugin
    this.#policy = policy
  }

  get coolingDown(): boolean {
    return this.#streak >= this.#policy.crashes && now() < this.#restartAt
  }

  /** How long the next queued event must wait. */
  get eventDelay(): number {
    return Math.max(this.#earnedAt - MINUTE, this.#restartAt) - now()
  }

  recovered(): void {
    this.#streak = 0
    this.#restartAt = 0
  }

  crashed(fault: Fault): void {
    const { backoff, crashes, coolDown } = this.#policy
    this.crashes++
    this.#lastFault = fault.message
    const streak = ++this.#streak
    this.#restartAt = now() + (streak >= crashes ? coolDown : streak === 1 ? 0 : backoff * 2 ** (streak - 2))
  }

  burnedInBackground(fuel: number, fuelPerMinute: number): void {
    this.#earnedAt = Math.max(this.#earnedAt, now()) + ((fuel + FUEL_PER_EVENT) / fuelPerMinute) * MINUTE
  }

  /** The wait before a new instance is made for this call. A caller that cannot wait skips a back-off. */
  beforeRestart(call: Call): Promise<void> | undefined {
    const left = Math.ceil(this.#restartAt - now())
    if (left <= 0) return undefined
    if (!this.coolingDown) return call.sync ? undefined : call.sleep(left)
    throw new Fault(
      'unavailable',
      `${this.#plugin} crashed ${this.#streak} times in a row, and is cooling down for ${formatDuration(left)}.\n` +
        `The last time: ${this.#lastFault}`,
      { transient: true, details: { plugin: this.#plugin, retryAfterMs: left } },
    )
  }
}
