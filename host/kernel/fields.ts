// The parts from which the schemas of manifests and project files are made, each with a message for people.

import * as v from 'valibot'
import { Fault } from '../wire/fault.ts'
import { suggest } from '../wire/nearest.ts'
import { asText } from '../wire/problem.ts'
import { LIMIT_NAMES, type Limits, parseLimit } from './limits.ts'

/** A schema that takes whatever the file holds, and gives a `T`. */
export type Field<T> = v.GenericSchema<unknown, T>

export const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

function found(value: unknown): string {
  if (value === null) return 'nothing'
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a mapping'
  return JSON.stringify(value).slice(0, 80)
}

/** The message for a value of the wrong type. */
export function expected(what: string): (issue: { input: unknown }) => string {
  return ({ input }) => `Expected ${what}, and found ${found(input)}.`
}

export const text = v.string(expected('text')) as Field<string>
export const flag = v.boolean(expected('true or false')) as Field<boolean>

/** Any mapping, kept as it is. */
export const mapping = v.custom(isMapping, expected('a mapping of names to values')) as Field<Record<string, unknown>>

/** A field that may be left out, or left empty, as when all of its lines are commented out. */
export function optional<T>(field: Field<T>): v.OptionalSchema<Field<T | undefined>, undefined> {
  return v.optional(v.lazy((value) => (value === null ? parsed(v.unknown(), () => undefined) : field)))
}

export function list<T>(item: Field<T>, most = Infinity): Field<T[]> {
  const anyList = v.array(v.unknown(), expected('a list, such as [a, b]')) as Field<unknown[]>
  return v.pipe(
    checked(anyList, ({ length }) => length > most && `List at most ${most}.`),
    v.array(item),
  )
}

/** A mapping from names that the writer chooses. */
export function table<T>(value: Field<T>): Field<Record<string, T>> {
  return v.pipe(mapping, v.record(v.string(), value))
}

export function oneOf<const T extends string>(choices: readonly T[]): Field<T> {
  const message = (issue: { input: unknown }): string =>
    expected(`one of ${choices.join(', ')}`)(issue) + suggest(asText(issue.input), choices)
  return v.picklist(choices, message) as Field<T>
}

/** A mapping with these fields and no others. */
export function fields<E extends v.ObjectEntries>(entries: E): Field<v.InferOutput<v.ObjectSchema<E, undefined>>> {
  const known = Object.keys(entries)
  const refuseUnknown = v.rawCheck<Record<string, unknown>>(({ dataset, addIssue }) => {
    if (!dataset.typed) return
    const input = dataset.value
    const key = Object.keys(input).find((name) => !known.includes(name))
    if (key === undefined) return
    const message = `There is no such field.${suggest(key, known) || ` The fields are ${known.join(', ')}.`}`
    addIssue({ message, path: [{ type: 'object', origin: 'key', input, key, value: input[key] }] })
  })
  // Unknown fields come first, because a misspelt field is also the likely reason for a missing one.
  return v.pipe(mapping, refuseUnknown, v.object(entries, 'This field is required.') as never)
}

/** A field that goes through a function, whose fault becomes the field's message. */
export function parsed<T, U>(field: Field<T>, parse: (value: T) => U): Field<U> {
  return v.pipe(
    field,
    v.rawTransform(({ dataset, addIssue, NEVER }) => {
      try {
        return parse(dataset.value)
      } catch (error) {
        if (!(error instanceof Fault)) throw error
        addIssue({ message: error.message })
        return NEVER
      }
    }),
  )
}

/** A field with a rule, which returns what is wrong with a value, if anything is. */
export function checked<T>(field: Field<T>, problemWith: (value: T) => string | false | undefined): Field<T> {
  return parsed(field, (value) => {
    const problem = problemWith(value)
    if (problem) throw new Fault('invalid-input', problem)
    return value
  })
}

/** A list in which no two items have the same key. */
export function distinct<T>(items: Field<T[]>, keyOf: (item: T) => string | undefined): Field<T[]> {
  const refuseRepeats = v.rawCheck<T[]>(({ dataset, addIssue }) => {
    if (!dataset.typed || dataset.issues) return
    const seen = new Set<string | undefined>()
    dataset.value.forEach((value, key, input) => {
      const name = keyOf(value)
      const path: [v.ArrayPathItem] = [{ type: 'array', origin: 'value', input, key, value }]
      if (name !== undefined && seen.has(name)) addIssue({ message: `${name} is listed twice. Remove one.`, path })
      seen.add(name)
    })
  })
  return v.pipe(items, refuseRepeats)
}

/** A mapping that may also be written as the text of its one main field. */
export function shortFor<T>(main: string, long: Field<T>): Field<T> {
  return v.pipe(
    parsed(v.unknown(), (value): unknown => (typeof value === 'string' ? { [main]: value } : value)),
    long,
  )
}

export const quantity = v.union([v.number(), v.string()], expected('a number, with its unit')) as Field<number | string>

export const limits: Field<Partial<Limits>> = fields(
  Object.fromEntries(LIMIT_NAMES.map((name) => [name, optional(parsed(quantity, (value) => parseLimit(name, value)))])),
)
