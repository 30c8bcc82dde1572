import { type BaseIssue, type GenericSchema, safeParse } from 'valibot'
import { clip, describe, MAX_PROBLEMS, type Problem, step } from './problem.ts'
import type { Check } from './schema.ts'
import { weigh } from './weight.ts'

/**
 * A check from a valibot schema, for the host's own services: it needs no compiler and no `eval`.
 * It only checks, so a default or a transformation in the schema does not reach the value.
 *
 * @example
 * shape(v.object({ key: v.string() }))({ key: 1 }) // [{ path: '/key', expected: 'a string', received: '1' }]
 */
export function shape(schema: GenericSchema): Check {
  return (value) => {
    // Valibot cannot stop after some issues, and a million of them take seconds. So only a small value gets them all.
    const first = safeParse(schema, value, FIRST_ONLY).issues
    if (!first) return undefined
    const issues =
      weigh(value, SMALL).items > SMALL ? first : (safeParse(schema, value, { abortPipeEarly: true }).issues ?? first)
    return issues.slice(0, MAX_PROBLEMS).map(problemOf)
  }
}

const FIRST_ONLY = { abortEarly: true }
const SMALL = 1000

const WORDS: Record<string, string> = {
  string: 'a string',
  number: 'a number',
  bigint: 'an integer',
  boolean: 'a boolean',
  Object: 'an object',
  Array: 'an array',
  Date: 'a date',
  Uint8Array: 'bytes',
  never: 'no such property',
}

function problemOf(issue: BaseIssue<unknown>): Problem {
  const path = (issue.path ?? []).map(({ key }) => step(String(key))).join('')
  const last = issue.path?.at(-1)
  // A missing or unknown property is reported as an issue of its key.
  const ofKey = last?.origin === 'key' && issue.type.endsWith('object')
  const expected = ofKey && issue.expected !== 'never' ? 'this required property' : expectation(issue)
  return { path, expected: clip(expected, 300), received: describe(ofKey ? last.value : issue.input) }
}

function expectation({ kind, type, expected, message }: BaseIssue<unknown>): string {
  if (kind === 'schema' && expected) {
    const options = expected.replace(/^\((.*)\)$/, '$1').split(' | ')
    return options.map((option) => WORDS[option] ?? option).join(' or ')
  }
  // Valibot's own messages start so. Any other was written for this schema.
  if (!message.startsWith('Invalid ')) return message
  if (type.endsWith('integer')) return 'an integer'
  const measure = type.replace(/^(?:min|max|gt|lt|not)_/, '').replaceAll('_', ' ')
  return expected ? `${measure} ${expected}` : `a valid ${measure}`
}
