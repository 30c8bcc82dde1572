import { Fault } from '../wire/fault.ts'
import { suggest } from '../wire/nearest.ts'
import { asText } from '../wire/problem.ts'
import { parseCount, parseDuration, parseSize } from '../wire/units.ts'

/** What a plugin may use. Sizes are in bytes and times in milliseconds, and `Infinity` is no limit. */
export interface Limits {
  /** Fuel for one call: about one for each instruction. */
  fuel: number
  /** All the memories and tables of one instance. */
  memory: number
  /** The time that one call may take. */
  timeout: number
  /** Calls at once, for a plugin with several instances. */
  concurrency: number
  /** Calls that may wait their turn. */
  queue: number
  /** What the plugin may keep on disk. */
  storage: number
  /** How long an unused instance is kept. */
  idle: number
  /** Fuel for work that no caller asked for: timers and listeners. */
  fuelPerMinute: number
  /** The time that `http.fetch` may take to connect. */
  httpConnect: number
  /** How long a server may send nothing. */
  httpSilence: number
  /** The time of one fetch, with its redirects and all of its body. */
  httpTimeout: number
  /** A response's body, after decompression. */
  httpBody: number
}

/**
 * Limits as people write them: numbers, text with units, or `'none'`.
 *
 * @example
 * const limits: LimitsInput = { fuel: 1e9, memory: '32MiB', timeout: 'none' }
 */
export type LimitsInput = { [Name in keyof Limits]?: number | string }

export const DEFAULT_LIMITS: Readonly<Limits> = Object.freeze({
  // A few seconds of computing: room for real work, and an endless loop still ends long before its timeout.
  fuel: 1e10,
  // Enough for the runtime of a Go or TypeScript guest and a value of the largest size.
  memory: 64 * 2 ** 20,
  // Under the 30 s at which many proxies and clients give up, so that their users see the fault.
  timeout: 25_000,
  // Each call at once is another instance, with a memory of its own.
  concurrency: 4,
  // Absorbs a burst. A longer queue would only turn overload into timeouts.
  queue: 1000,
  // Room for an index or a cache, and too little for one plugin to fill a disk.
  storage: 256 * 2 ** 20,
  // A warm instance answers fastest, so retiring one is the operator's choice.
  idle: Infinity,
  // About a quarter of a core, so that background work cannot crowd out callers.
  fuelPerMinute: 6e10,
  // A server that is up answers well within this, and the call has time left to try another.
  httpConnect: 5000,
  // Tells a stalled server from a slow one, long before the call runs out of time.
  httpSilence: 8000,
  // A stream may outlast its call. One that is forgotten must not hold its socket for good.
  httpTimeout: 120_000,
  // As much as the plugin could store, and a bound on what a few compressed bytes can make the host inflate.
  httpBody: 256 * 2 ** 20,
})

/** Engines fire a longer timer at once. */
const MAX_TIMER = 2 ** 31 - 1

const FIELDS: Record<keyof Limits, { parse: (value: number | string) => number; least: number }> = {
  fuel: { parse: parseCount, least: 1 },
  memory: { parse: parseSize, least: 1 },
  timeout: { parse: parseDuration, least: 1 },
  concurrency: { parse: parseCount, least: 1 },
  queue: { parse: parseCount, least: 0 },
  storage: { parse: parseSize, least: 0 },
  idle: { parse: parseDuration, least: 0 },
  fuelPerMinute: { parse: parseCount, least: 1 },
  httpConnect: { parse: parseDuration, least: 1 },
  httpSilence: { parse: parseDuration, least: 1 },
  httpTimeout: { parse: parseDuration, least: 1 },
  httpBody: { parse: parseSize, least: 0 },
}

export const LIMIT_NAMES = Object.keys(FIELDS) as (keyof Limits)[]

/** One limit as a number. The fault does not name the limit, since each caller has its own word for it. */
export function parseLimit(name: keyof Limits, value: number | string): number {
  if (value === Infinity || asText(value).toLowerCase() === 'none') return Infinity
  const { parse, least } = FIELDS[name]
  const amount = parse(value)
  if (amount < least) throw new Fault('invalid-input', `${value} leaves nothing to run on. For no limit, write none.`)
  if (parse === parseDuration && amount > MAX_TIMER) {
    throw new Fault('invalid-input', `${value} is over 24 days. For no limit, write none.`)
  }
  return amount
}

/** The limits that are given, as numbers. */
export function parseLimits(input: LimitsInput = {}): Partial<Limits> {
  const limits: Partial<Limits> = {}
  for (const [name, value] of Object.entries(input) as [keyof Limits, LimitsInput[keyof Limits]][]) {
    if (!Object.hasOwn(FIELDS, name)) {
      const hint = suggest(name, LIMIT_NAMES) || ` The limits are ${LIMIT_NAMES.join(', ')}.`
      throw new Fault('invalid-input', `limits.${name} is not a limit.${hint}`)
    }
    try {
      if (value !== undefined) limits[name] = parseLimit(name, value)
    } catch (error) {
      throw new Fault('invalid-input', `limits.${name}: ${Fault.from(error).message}`)
    }
  }
  return limits
}

/** The limits that a plugin runs under. Its manifest can only lower a default, and the operator has the last word. */
export function resolveLimits(
  defaults: Limits,
  manifest: Partial<Limits> = {},
  operator: Partial<Limits> = {},
): Limits {
  const limits = { ...defaults }
  for (const name of LIMIT_NAMES) limits[name] = operator[name] ?? Math.min(defaults[name], manifest[name] ?? Infinity)
  return limits
}
