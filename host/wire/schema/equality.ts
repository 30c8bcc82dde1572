import { toBase64 } from '../base64.ts'

/** V8 hashes a longer string by its length alone, so a Set of many would compare each with every other. */
const MAX_HASHED_LENGTH = 16_000

/** A text that two values share exactly when JSON Schema calls them equal. `charge` is told of the work beforehand. */
export function fingerprint(value: unknown, charge: (steps: number) => void): string {
  charge(10)
  if (typeof value === 'string') {
    charge(value.length / 8)
    return `s${value.length}:${value}`
  }
  if (typeof value === 'number' && Number.isInteger(value) && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    return Math.abs(value) <= 2 ** 64 ? `p${BigInt(value)}` : `p${value}`
  }
  if (typeof value !== 'object' || value === null) return `p${String(value)}`
  if (value instanceof Date) return `d${value.getTime()}`
  if (value instanceof Uint8Array) {
    charge(value.length)
    return `b${toBase64(value)}`
  }
  const parts = Array.isArray(value)
    ? value.map((item) => fingerprint(item, charge))
    : Object.entries(value)
        .flatMap(([key, item]) => {
          charge(50)
          return item === undefined ? [] : [fingerprint(key, charge) + fingerprint(item, charge)]
        })
        .sort()
  charge(parts.reduce((length, part) => length + part.length, 0) / 32)
  return `${Array.isArray(value) ? '[' : '{'}${parts.join()})`
}

/** The index of an item that repeats an earlier one, or -1. */
export function repeated(items: unknown[], charge: (steps: number) => void): number {
  const seen = new Set<string>()
  const long: [print: string, index: number][] = []
  for (let index = 0; index < items.length; index++) {
    charge(20)
    const print = fingerprint(items[index], charge)
    if (print.length > MAX_HASHED_LENGTH) long.push([print, index])
    else if (seen.size === seen.add(print).size) return index
  }
  long.sort(([a], [b]) => (a === b ? 0 : a < b ? -1 : 1))
  return long.find(([print], at) => print === long[at - 1]?.[0])?.[1] ?? -1
}
