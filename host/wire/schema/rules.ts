import { _, type Code, Name } from 'ajv/dist/compile/codegen/index.js'
import { clip, counted, describe, step } from '../problem.ts'
import type { Keywords } from './keywords.ts'

/** The `Run` of a generated check. */
export const run = new Name('run')

/** The name of the value in the code of a rule. */
export const value = new Name('value')

/** One demand that a subschema makes of the value itself. Ajv's own know nothing of bytes, dates, bigints or a budget. */
export interface Rule {
  fails: Code
  expected: string
  /** Code for the words on what came, where the value's own description would miss the point. */
  received?: Code
  /** The property at fault, as a step of a path. */
  below?: string
}

/** What rules share through the top of the generated source. */
export interface Constants {
  pattern(source: string): number
  options(values: unknown[]): Code
}

const isMap = _`${run}.isMap(${value})`
const isArray = _`Array.isArray(${value})`
const isString = _`typeof ${value} === "string"`
const isBytes = _`${value} instanceof Uint8Array`
const isNumber = _`(typeof ${value} === "number" || typeof ${value} === "bigint")`

type Kind = [words: string, test: Code]

const KINDS: Record<string, Kind> = {
  null: ['null', _`${value} === null`],
  boolean: ['a boolean', _`typeof ${value} === "boolean"`],
  integer: ['an integer', _`Number.isInteger(${value}) || typeof ${value} === "bigint"`],
  number: ['a number', isNumber],
  string: ['a string', isString],
  array: ['an array', isArray],
  object: ['an object', isMap],
}

export function kindsOf({ type, format, contentEncoding }: Keywords): Kind[] {
  const types = new Set([type ?? (format === 'binary' ? 'string' : [])].flat())
  return [...types].flatMap((name): Kind[] => {
    const kind = KINDS[name] as Kind
    if (name !== 'string') return [kind]
    if (format === 'binary') return [['bytes (in JSON, {"$bytes": base64})', isBytes]]
    if (format === 'date-time') return [['a date', _`${value} instanceof Date`], kind]
    return contentEncoding === 'base64' ? [['bytes', isBytes], kind] : [kind]
  })
}

export function has(key: string): Code {
  return _`${isMap} && ${run}.has(${value}, ${key})`
}

/** Code for any value that can cross. Ajv quotes the strings, and keys are computed so that `__proto__` is only a key. */
export function literal(content: unknown): Code {
  if (typeof content === 'bigint') return _`BigInt(${String(content)})`
  if (typeof content === 'number') return Object.is(content, -0) ? _`-0` : _`(${content})`
  if (typeof content !== 'object' || content === null) return _`${content as string | boolean | null}`
  if (content instanceof Date) return _`new Date(${content.getTime()})`
  if (content instanceof Uint8Array) return _`Uint8Array.from(${literal([...content])})`
  if (Array.isArray(content)) return _`[${joined(content.map(literal), _`,`)}]`
  const entries = Object.entries(content).filter(([, item]) => item !== undefined)
  return _`{${joined(
    entries.map(([key, item]) => _`[${key}]:${literal(item)}`),
    _`,`,
  )}}`
}

/** By halves, since each template copies its parts. */
function joined(parts: Code[], separator: Code): Code {
  if (parts.length < 2) return parts[0] ?? _``
  const half = parts.length >> 1
  return _`${joined(parts.slice(0, half), separator)}${separator}${joined(parts.slice(half), separator)}`
}

export function* typeRules(schema: Keywords, constants: Constants): Generator<Rule> {
  const kinds = kindsOf(schema)
  const lists = [schema.const === undefined ? undefined : [schema.const], schema.enum].filter(
    (list) => list !== undefined,
  )
  if (kinds.length > 0) {
    const fits = joined(
      kinds.map(([, test]) => test),
      _` || `,
    )
    yield { fails: _`!(${fits})`, expected: kinds.map(([words]) => words).join(' or ') }
  }
  for (const options of lists) {
    const isSimple =
      options.length > 0 &&
      options.length <= 16 &&
      options.every((option) => typeof option === 'string' && option.length <= 64)
    const fits = isSimple
      ? joined(
          options.map((option) => _`${value} === ${option as string}`),
          _` || `,
        )
      : _`${run}.isAmong(${value}, ${constants.options(options)})`
    yield { fails: _`!(${fits})`, expected: listed(options) }
  }
}

function listed(options: unknown[]): string {
  const words = options.slice(0, 30).map(spelled)
  if (options.length < 2) return words[0] ?? 'no value'
  return clip(`one of ${words.join(', ')}${options.length > words.length ? ', …' : ''}`, 300)
}

function spelled(option: unknown): string {
  if (typeof option !== 'object' || option instanceof Uint8Array || option instanceof Date) return describe(option)
  return clip(
    JSON.stringify(option, (_key, item) => (typeof item === 'bigint' ? Number(item) : item)),
    100,
  )
}

const BOUNDS = [
  ['minimum', _`>=`, 'at least'],
  ['maximum', _`<=`, 'at most'],
  ['exclusiveMinimum', _`>`, 'more than'],
  ['exclusiveMaximum', _`<`, 'less than'],
] as const

export function* numberRules(schema: Keywords): Generator<Rule> {
  for (const [keyword, holds, words] of BOUNDS) {
    const bound = schema[keyword]
    if (bound === undefined) continue
    yield { fails: _`${isNumber} && !(${value} ${holds} ${literal(bound)})`, expected: `${words} ${bound}` }
  }
  const factor = schema.multipleOf
  if (factor === undefined) return
  yield {
    fails: _`${isNumber} && !${run}.isMultiple(${value}, ${literal(factor)})`,
    expected: `a multiple of ${factor}`,
  }
}

/** `roughly` is a cheap test that is true whenever the exact size may be out of bounds. */
function* sizeRules(
  [min, max]: (number | undefined)[],
  applies: Code,
  size: Code,
  [noun, plural = `${noun}s`]: [string, string?],
  roughly: (bound: number, isMin: boolean) => Code = () => _`true`,
): Generator<Rule> {
  for (const [bound, isMin] of [
    [min, true],
    [max, false],
  ] as const) {
    if (bound === undefined) continue
    yield {
      fails: _`${applies} && ${roughly(bound, isMin)} && ${size} ${isMin ? _`<` : _`>`} ${bound}`,
      expected: `${isMin ? 'at least' : 'at most'} ${counted(bound, noun, plural)}`,
      received: _`${run}.counted(${size}, ${noun}, ${plural})`,
    }
  }
}

export function* stringRules(
  { minLength, maxLength, pattern, format }: Keywords,
  constants: Constants,
): Generator<Rule> {
  const bounds = [minLength, maxLength]
  yield* sizeRules(bounds, isBytes, _`${value}.length`, ['byte'])
  if (format === 'binary') return
  // A character is one or two UTF-16 units, so most strings need no counting.
  yield* sizeRules(bounds, isString, _`${run}.length(${value})`, ['character'], (bound, isMin) =>
    isMin ? _`${value}.length < ${2 * bound}` : _`${value}.length > ${bound}`,
  )
  if (pattern === undefined) return
  yield {
    fails: _`${isString} && !${run}.matches(${constants.pattern(pattern)}, ${value})`,
    expected: `a string that matches ${clip(pattern, 200)}`,
  }
}

export function* arrayRules({ minItems, maxItems, uniqueItems }: Keywords): Generator<Rule> {
  yield* sizeRules([minItems, maxItems], isArray, _`${value}.length`, ['item'])
  if (!uniqueItems) return
  yield {
    fails: _`${isArray} && ${run}.repeated(${value}) >= 0`,
    expected: 'items that all differ',
    received: _`"a repeat at index " + ${run}.repeated(${value})`,
  }
}

/** `expect` has words for what a missing property should have been. */
export function* mapRules(schema: Keywords, expect: (key: string) => string): Generator<Rule> {
  const { minProperties, maxProperties, required = [], dependentRequired, dependencies } = schema
  yield* sizeRules([minProperties, maxProperties], isMap, _`${run}.size(${value})`, ['property', 'properties'])
  const missing = (applies: Code, key: string, reason: string): Rule => ({
    fails: _`${applies} && !${run}.has(${value}, ${key})`,
    expected: `${expect(key)} (${reason})`,
    received: _`"nothing"`,
    below: step(key),
  })
  for (const key of required) yield missing(isMap, key, 'required')
  for (const [given, keys] of [dependentRequired, dependencies].flatMap((map) => Object.entries(map ?? {}))) {
    if (Array.isArray(keys)) for (const key of keys) yield missing(has(given), key, `required with ${describe(given)}`)
  }
}
