import { fromBase64, toBase64 } from './base64.ts'
import { readJson } from './json-text.ts'
import { fits64Bits, MAX_DEPTH, MAX_ITEMS, MAX_VALUE_BYTES, narrow, tooDeep, tooManyBytes } from './limits.ts'
import { describe, isPlain, Misfit, type Side } from './problem.ts'
import { Survey, uncrossable } from './survey.ts'

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json }

/** The longest text that `parse` reads: JSON spells a byte of a value with up to six characters. */
export const MAX_JSON_LENGTH = 6 * MAX_VALUE_BYTES

/** A tree may be a value inside a result or a journal entry, so it gets room for that. It still ends a cycle. */
const MAX_TREE_DEPTH = 2 * MAX_DEPTH

/** The only key of a tag, with one `$`, or of a map that merely looks like one, with one more than it really has. */
const TAG = /^\$+(?:bytes|date|int|float)$/

const DATE = /^((?:\d{4}|[+-]\d{6})-\d\d-(\d\d))(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d))?$/i
const FLOAT = /^(?:NaN|-?Infinity|-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)$/i

/** What each tag holds, and how that is read. */
const TAGS: Record<string, [expected: string, read: (text: string) => unknown]> = {
  $bytes: ['base64', fromBase64],
  $date: ['an ISO 8601 date, with a zone if it has a time', readDate],
  $int: ['the digits of an integer of at most 64 bits', readInteger],
  $float: ['NaN, Infinity, -Infinity or a number', readFloat],
}

/**
 * A value as a tree that JSON holds unchanged. An object with `toJSON`, such as a Fault, is what that returns.
 * The parts that need no tags are shared with the value.
 *
 * @example
 * toJson({ data: Uint8Array.of(1), id: 2n ** 60n }) // { data: { $bytes: 'AQ==' }, id: { $int: '1152921504606846976' } }
 */
export function toJson(value: unknown): Json {
  try {
    return tag(value ?? null, 0) as Json
  } catch (error) {
    throw Misfit.fault(error, 'output')
  }
}

/** The value that a tree of tagged JSON stands for. The parts that have no tags are shared with the tree. */
export function fromJson(json: unknown, side: Side = 'input'): unknown {
  try {
    return untag(json, 0)
  } catch (error) {
    throw Misfit.fault(error, side)
  }
}

export function stringify(value: unknown, indent?: number | string): string {
  return JSON.stringify(toJson(value), undefined, indent)
}

/**
 * The value in a text of tagged JSON, under the limits of any value.
 *
 * @example
 * parse('{"at": {"$date": "2030-01-01T00:00:00Z"}, "id": 9007199254740993}', 'input') // a Date and a bigint
 */
export function parse(text: string, side: Side): unknown {
  try {
    if (text.length > MAX_JSON_LENGTH) throw tooManyBytes()
    // A tag is a level and an item of its own. The survey then holds the value itself to the limits.
    const json = readJson(text.replace(/^\ufeff/, ''), { depth: MAX_DEPTH + 1, items: 2 * MAX_ITEMS + 1 })
    const value = untag(json, 0)
    new Survey(value)
    return value
  } catch (error) {
    throw Misfit.fault(error, side)
  }
}

function tag(value: unknown, depth: number): unknown {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value
  if (typeof value === 'number') {
    if (Object.is(value, -0)) return { $float: '-0' }
    // From 2^53 to 1e21 a float is spelled like an integer, and would be read back as one.
    const size = Math.abs(value)
    return size <= Number.MAX_SAFE_INTEGER || (size >= 1e21 && size < Infinity) ? value : { $float: String(value) }
  }
  if (typeof value === 'bigint') return typeof narrow(value) === 'number' ? Number(value) : { $int: String(value) }
  if (typeof value !== 'object') throw uncrossable(value)
  if (Array.isArray(value)) return rebuild(value, depth, tag)
  if (isPlain(value)) {
    const map = rebuild(value, depth, tag)
    const key = tagKey(map)
    return key ? { [`$${key}`]: map[key] } : map
  }
  if (
    !(value instanceof Date || ArrayBuffer.isView(value)) &&
    'toJSON' in value &&
    typeof value.toJSON === 'function'
  ) {
    if (depth >= MAX_TREE_DEPTH) throw tooDeep()
    return tag(value.toJSON(), depth + 1)
  }
  const leaf = value instanceof Uint8Array ? value : new Survey(value).packable
  return leaf instanceof Uint8Array ? { $bytes: toBase64(leaf) } : { $date: (leaf as Date).toISOString() }
}

function untag(json: unknown, depth: number): unknown {
  if (typeof json !== 'object' || json === null) return json
  if (Array.isArray(json)) return rebuild(json, depth, untag)
  if (!isPlain(json)) return json
  const key = tagKey(json)
  if (!key) return rebuild(json, depth, untag)
  const content = json[key]
  const reader = TAGS[key]
  if (!reader) return rebuild({ [key.slice(1)]: content }, depth, untag)
  const [expected, read] = reader
  const value = typeof content === 'string' ? read(content) : undefined
  if (value === undefined) throw Misfit.under(key, new Misfit(`a string with ${expected}`, describe(content)))
  return value
}

function tagKey(map: object): string | undefined {
  // The first key rules out most maps, with no list made. It may be inherited, so the own ones are then counted.
  for (const key in map) return key[0] === '$' && TAG.test(key) && Object.keys(map).length === 1 ? key : undefined
  return undefined
}

/** An array or a map with each item converted. It is copied only if one of them changes. */
function rebuild<T extends object>(container: T, depth: number, convert: typeof tag): T {
  if (depth >= MAX_TREE_DEPTH) throw tooDeep()
  const items = container as Record<string, unknown>
  const keys = Array.isArray(container) ? undefined : Object.keys(container)
  const length = (keys ?? (container as unknown[])).length
  let copy: Record<string, unknown> | undefined
  let key: string | number = 0
  try {
    for (let index = 0; index < length; index++) {
      key = keys ? keys[index] : index
      const item = items[key]
      const converted = keys && item === undefined ? undefined : convert(item, depth + 1)
      if (converted === item && item !== undefined) continue
      // Spreading makes `__proto__` an own key of the copy, so assigning to it is an ordinary write.
      copy ??= (keys ? { ...items } : [...(container as unknown[])]) as Record<string, unknown>
      if (converted === undefined) delete copy[key]
      else copy[key] = converted
    }
  } catch (error) {
    throw Misfit.under(key, error)
  }
  return (copy ?? container) as T
}

function readDate(text: string): Date | undefined {
  const [, day, dayOfMonth] = DATE.exec(text) ?? []
  // Engines read 30 February as a day in March.
  if (!day || new Date(day).getUTCDate() !== Number(dayOfMonth)) return undefined
  const date = new Date(text.toUpperCase())
  return Number.isNaN(date.getTime()) ? undefined : date
}

function readInteger(text: string): number | bigint | undefined {
  return /^-?\d{1,20}$/.test(text) && fits64Bits(BigInt(text)) ? narrow(BigInt(text)) : undefined
}

function readFloat(text: string): number | undefined {
  const number = Number(text)
  return FLOAT.test(text) && (Number.isFinite(number) || String(number) === text) ? number : undefined
}
