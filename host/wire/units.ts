import { Fault } from './fault.ts'
import { asText } from './problem.ts'

/** Units as they are printed, smallest first. */
type Scale = [unit: string, factor: number][]

const SIZES: Scale = ['B', 'KiB', 'MiB', 'GiB', 'TiB'].map((unit, power) => [unit, 1024 ** power])
const DURATIONS: Scale = Object.entries({ ms: 1, s: 1000, min: 60_000, h: 3_600_000, d: 86_400_000 })

const OTHER_SIZES = { kB: 1e3, MB: 1e6, GB: 1e9, TB: 1e12, K: 2 ** 10, M: 2 ** 20, G: 2 ** 30 }
const OTHER_DURATIONS = { sec: 1000, m: 60_000 }

const QUANTITY = /^((?:\d+(?:_\d+)*(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?) *([a-z]*)$/

function parser(scale: Scale, expected: string): (value: number | string) => number {
  const factors = new Map([['', 1], ...scale.map(([unit, factor]) => [unit.toLowerCase(), factor] as const)])
  return (value) => {
    const [, digits = '', unit = '?'] = QUANTITY.exec(asText(value).trim().toLowerCase()) ?? []
    const amount = Number(digits.replaceAll('_', '')) * (factors.get(unit) ?? Number.NaN)
    if (amount <= Number.MAX_SAFE_INTEGER) return Math.round(amount)
    const reason = Number.isNaN(amount) ? `is not ${expected}` : 'is too large'
    throw new Fault('invalid-input', `${JSON.stringify(asText(value).slice(0, 40))} ${reason}.`)
  }
}

function formatter(scale: Scale): (amount: number) => string {
  return (amount) => {
    if (amount === Infinity) return 'none'
    const [unit, factor] = scale.findLast(([, factor]) => factor <= amount) ?? scale[0]
    return `${Number((amount / factor).toFixed(2))} ${unit}`
  }
}

/**
 * A size in bytes. KiB, MiB and GiB (or K, M and G) are powers of 1024; kB, MB and GB are powers of 1000.
 *
 * @example
 * parseSize('32MiB') // 33554432
 */
export const parseSize = parser([...SIZES, ...Object.entries(OTHER_SIZES)], 'a size, such as 512KiB or 32MiB')

/**
 * A duration in milliseconds, which is also the unit of a bare number.
 *
 * @example
 * parseDuration('1.5s') // 1500
 */
export const parseDuration = parser([...DURATIONS, ...Object.entries(OTHER_DURATIONS)], 'a time, such as 250ms or 5s')

/**
 * A count, rounded to a whole number.
 *
 * @example
 * parseCount('1e9') === parseCount('1_000_000_000')
 */
export const parseCount = parser([], 'a count, such as 1000 or 1e9')

/** `33554432` as `32 MiB`. */
export const formatSize = formatter(SIZES)

/** `1500` as `1.5 s`. */
export const formatDuration = formatter(DURATIONS)

/** `1e6` as `1,000,000`. By hand, because the first use of `Intl` is a noticeable part of a command's start. */
export function formatCount(count: number): string {
  return count === Infinity ? 'none' : String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',')
}
