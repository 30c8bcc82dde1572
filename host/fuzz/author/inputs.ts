import RandExp from 'randexp'
import type { Schema } from '../../wire/schema.ts'
import type { Random } from '../random.ts'
import { anyValue, date, float, integer, letters, text } from '../values.ts'

// biome-ignore lint/suspicious/noExplicitAny: the host has checked the schema, so each keyword has its proper type
type Keywords = Record<string, any>

/** A schema may recur, or ask for lists of lists, so one value has only so many parts and levels. */
const MAX_PARTS = 2000
const MAX_DEPTH = 24
/** Past this depth only what is required is made. */
const FULL_DEPTH = 4
const MAX_TEXT = 4000
const MAX_ITEMS = 200
/** The most that a schema's own least length is obeyed for. */
const MAX_REQUIRED_LENGTH = 2 ** 20

/** The keywords that tell a type, where a schema names none. */
const HINTS = { object: /properties|required/i, array: /items/i, string: /Length|pattern|format/, number: /imum/ }

/**
 * A value that is likely to match a schema. It does not solve `not`, `if` or keywords that contradict each other, so
 * its caller checks the value and asks again. `known` are texts that are worth using again, such as ids.
 */
export function inputFor(root: Schema, random: Random, known: string[] = []): unknown {
  let parts = 0

  function make(schema: Schema | undefined, depth: number): unknown {
    if (++parts > MAX_PARTS || depth > MAX_DEPTH) return null
    const all = flatten(schema, depth)
    if ('const' in all) return all.const
    if (all.enum) return random.pick(all.enum)
    const examples = [...(all.examples ?? []), ...('default' in all ? [all.default] : [])]
    if (examples.length > 0 && random.chance(0.2)) return random.pick(examples)
    const hinted = Object.entries(HINTS).find(([, hint]) => Object.keys(all).some((key) => hint.test(key)))
    const type = Array.isArray(all.type) ? random.pick(all.type) : (all.type ?? hinted?.[0])
    if (type === 'object') return object(all, depth + 1)
    if (type === 'array') return array(all, depth + 1)
    if (type === 'string') return string(all, random, known)
    if (type === 'integer' || type === 'number') return number(all, random, type === 'integer')
    if (type === 'boolean') return random.chance(0.5)
    return type === 'null' ? null : anyValue(random)
  }

  /** The schema's keywords, with those of what it refers to and of one of its alternatives. */
  function flatten(schema: Schema | undefined, depth: number): Keywords {
    if (typeof schema !== 'object' || depth > MAX_DEPTH || ++parts > MAX_PARTS) return {}
    const { $ref, allOf = [], anyOf, oneOf, ...own } = schema as Keywords
    const chosen = [anyOf, oneOf].flatMap((choices) => (choices ? [random.pick(choices)] : []))
    const others = [...allOf, ...chosen, ...($ref ? [resolve(root, $ref)] : [])]
    return others.map((other) => flatten(other, depth + 1)).reduce(merge, own)
  }

  function object({ properties = {}, required = [], ...rest }: Keywords, depth: number): unknown {
    const optional = Object.keys(properties).filter(() => depth <= FULL_DEPTH && random.chance(0.6))
    const entries = [...new Set<string>([...required, ...optional])].map((key) => [
      key,
      make(Object.hasOwn(properties, key) ? properties[key] : rest.additionalProperties, depth),
    ])
    for (const [pattern, schema] of Object.entries<Schema>(rest.patternProperties ?? {})) {
      if (random.chance(0.5)) entries.push([matching(pattern, random), make(schema, depth)])
    }
    const isMap = typeof rest.additionalProperties === 'object' || rest.minProperties > entries.length
    if (rest.additionalProperties !== false && depth <= FULL_DEPTH && (isMap || random.chance(0.1))) {
      for (let left = lengthIn(random, Math.min(rest.minProperties ?? 0, MAX_PARTS), 8, 8); left > 0; left--) {
        entries.unshift([string(rest.propertyNames ?? {}, random, known), make(rest.additionalProperties, depth)])
      }
    }
    return Object.fromEntries(entries)
  }

  function array(
    { items, prefixItems, contains, minItems = 0, maxItems, uniqueItems }: Keywords,
    depth: number,
  ): unknown {
    const [first, rest] = Array.isArray(items) ? [items, undefined] : [prefixItems ?? [], items]
    const most = rest === false ? first.length : maxItems
    const length = lengthIn(
      random,
      Math.max(minItems, first.length),
      most,
      depth > FULL_DEPTH ? 0 : MAX_ITEMS / depth ** 2,
    )
    const list = random.list(Math.min(length, MAX_PARTS), (index) => make(first[index] ?? rest, depth))
    if (contains) list.push(make(contains, depth))
    return uniqueItems ? [...new Set(list)] : list
  }

  return make(root, 0)
}

function merge(into: Keywords, more: Keywords): Keywords {
  const both = { ...more, ...into }
  if (more.properties) both.properties = { ...more.properties, ...into.properties }
  if (more.required) both.required = [...more.required, ...(into.required ?? [])]
  return both
}

function resolve(root: Schema, reference: string): Schema | undefined {
  const keys = decodeURIComponent(reference).split('/').slice(1)
  return keys.reduce((at, key) => at?.[key.replaceAll('~1', '/').replaceAll('~0', '~')], root as Keywords)
}

/** Often one of the two ends, and otherwise up to `spread` more than the least. */
function lengthIn(random: Random, least: number, most: number | undefined, spread: number): number {
  const top = Math.min(most ?? Infinity, least + Math.floor(spread))
  return Math.min(random.chance(0.05) ? top : least + random.size(Math.max(0, top - least)), MAX_REQUIRED_LENGTH)
}

function string({ minLength = 0, maxLength, format, pattern }: Keywords, random: Random, known: string[]): unknown {
  const length = lengthIn(random, minLength, maxLength, MAX_TEXT)
  if (format === 'binary') return random.bytes(length)
  if (format === 'date-time' && random.chance(0.9)) return date(random)
  if (known.length > 0 && random.chance(0.4)) return known.at(-1 - random.size(known.length - 1))
  if (pattern) return matching(pattern, random)
  return random.chance(0.3) ? text(random) : letters(random, length)
}

function matching(pattern: string, random: Random): string {
  try {
    const texts = new RandExp(pattern)
    texts.max = random.size(100)
    texts.randInt = (least, most): number => least + random.below(most - least + 1)
    return texts.gen()
  } catch {
    // The host knows more syntax than the generator does.
    return text(random)
  }
}

function number(keywords: Keywords, random: Random, isWhole: boolean): number {
  const { minimum, maximum, exclusiveMinimum = -Infinity, exclusiveMaximum = Infinity, multipleOf } = keywords
  const step = multipleOf ?? (isWhole ? 1 : 0)
  const least = minimum ?? exclusiveMinimum + step
  const most = maximum ?? exclusiveMaximum - step
  let value = isWhole || random.chance(0.5) ? integer(random) : float(random)
  if (value < least || value > most || random.chance(0.1)) {
    const ends = [least, most, least + random.fraction() * (most - least)].filter(Number.isFinite)
    value = ends.length > 0 ? random.pick(ends) : value
  }
  return step ? Math.ceil(value / step) * step || 0 : value
}
