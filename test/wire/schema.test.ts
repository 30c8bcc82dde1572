import * as v from 'valibot'
import { describe, expect, test } from 'vitest'
import { loadCheck, refusal } from '../../host/wire/schema.ts'
import { generateCheck } from '../../host/wire/schema-compiler.ts'
import { shape } from '../../host/wire/shape.ts'
import { refused } from './refused.ts'

const checkOf = async (schema, options) => loadCheck(generateCheck(schema, options))
const times = (length, make) => Array.from({ length }, (_, at) => make(at))

test('a refusal lists each path, what was expected and what came', async () => {
  const check = await checkOf({
    type: 'object',
    required: ['city'],
    additionalProperties: false,
    properties: {
      city: { type: 'string' },
      units: { enum: ['metric', 'imperial'] },
      days: { type: 'array', items: { type: 'integer', maximum: 7 } },
    },
  })
  expect(
    refusal('weather.get', 'input', check({ units: 'si', days: [1, 9], town: 'Oslo' })).message,
  ).toMatchInlineSnapshot(`
    "The input of weather.get does not match its schema:
      /city: expected a string (required), received nothing
      /units: expected one of "metric", "imperial", received "si"
      /days/1: expected at most 7, received 9
      /town: expected no such property (there is "city", "units", "days"), received "Oslo""
  `)
})

test.each([
  [{ type: 'string', format: 'binary', maxLength: 2 }, [Uint8Array.of(1, 2)], ['AQI=', new Uint8Array(3)]],
  [{ type: 'string', contentEncoding: 'base64' }, [Uint8Array.of(1), 'AQ=='], [1]],
  [{ type: 'string', format: 'date-time' }, [new Date(0), '1970-01-01T00:00:00Z'], [0]],
  [{ type: 'object' }, [{}, Object.create(null)], [new Date(0), new Uint8Array(1), [], null]],
  [{ type: 'integer', minimum: 0 }, [2n ** 63n, 1], [-(2n ** 63n), 0.5, Number.NaN]],
  [{ multipleOf: 0.1 }, [0.3], [0.35]],
  [{ required: ['toString'] }, [{ toString: 1 }], [{}, { toString: undefined }]],
  [{ additionalProperties: false }, [{ left: undefined }], [JSON.parse('{"__proto__": 1}')]],
  [{ uniqueItems: true }, [[1, '1', new Date(1), Uint8Array.of(1)]], [[Uint8Array.of(1), Uint8Array.of(1)]]],
  [{ pattern: '^(榫|卯)+$' }, ['榫卯'], ['榫x']],
  [{ $async: true, type: 'string' }, ['a'], [1]],
  [{ nullable: true, type: 'string' }, ['a'], [null]],
])('%j tells values apart', async (schema, good, bad) => {
  const check = await checkOf(schema)
  for (const value of good) expect(check(value)).toBeUndefined()
  for (const value of bad) expect(check(value)).not.toHaveLength(0)
})

test('defaults are filled in only when that is asked for, each with a copy of its own', async () => {
  const schema = { type: 'object', required: ['tags'], properties: { tags: { default: [] } } }
  const [first, second] = [{}, {}]
  expect((await checkOf(schema))(first)).toHaveLength(1)
  const fill = await checkOf(schema, { defaults: true })
  expect([fill(first), fill(second), first]).toEqual([undefined, undefined, { tags: [] }])
  expect(first.tags).not.toBe(second.tags)
})

test.each([
  [{ type: 'text' }, '/type: expected one of null, boolean'],
  [{ properties: { a: { minimum: '1' } } }, '/properties/a/minimum: expected a number'],
  [{ $ref: 'https://example.com/schema.json' }, 'a reference to a part of this schema'],
  [{ pattern: '(?=a)' }, 'no lookaround or backreference'],
  [{ pattern: '(a)\\1' }, 'no lookaround or backreference'],
  [{ anyOf: times(30, (at) => ({ pattern: `(${at}){1000}` })) }, 'fewer or simpler patterns'],
  [{ anyOf: times(2001, () => ({})) }, 'at most 2000 subschemas'],
  [{ enum: times(60_000, (at) => at) }, 'at most 50000 items'],
])('schema %# is refused when it is compiled', (schema, words) => {
  expect(refused(() => generateCheck(schema))).toEqual({
    code: 'invalid-plugin',
    message: expect.stringContaining(words),
  })
})

test.each(['"; throw 1; "', "'); throw 1; ('", '`+throw+`', '*/ throw 1 /*', '\u2028throw 1', '\\', '__proto__'])(
  'the text %j in a schema stays text',
  async (text) => {
    const property = { enum: [text, { [text]: text }], default: text, description: text }
    const check = await checkOf({ required: [text], properties: { [text]: property } }, { defaults: true })
    const value = {}
    expect([check(value), Object.entries(value)]).toEqual([undefined, [[text, text]]])
    expect(check({ [text]: 1 })).toHaveLength(1)
  },
)

// Unguarded, each of these would outlast the test's timeout many times over.
describe('no schema makes a check slow', () => {
  test.each([
    ['pattern', { pattern: '^(a+)+$' }, `${'a'.repeat(5000)}!`],
    ['pattern with no group', { pattern: '^a*a*a*a*a*a*$' }, `${'a'.repeat(5000)}!`],
    ['pattern with no anchor', { pattern: 'a+b' }, 'a'.repeat(1_000_000)],
    [
      'property name',
      { patternProperties: { '^(a+)+$': true }, additionalProperties: false },
      { [`${'a'.repeat(99)}!`]: 1 },
    ],
  ])('a backtracking %s', async (_, schema, value) => expect((await checkOf(schema))(value)).toHaveLength(1))

  test('uniqueItems on 200,000 objects', async () => {
    const items = [...times(200_000, (id) => ({ id })), { id: 7 }]
    expect((await checkOf({ uniqueItems: true }))(items)).toMatchObject([{ received: 'a repeat at index 200000' }])
  })

  const doubling = (keyword, last) => ({
    $ref: '#/$defs/0',
    $defs: { ...times(45, (at) => ({ [keyword]: times(2, () => ({ $ref: `#/$defs/${at + 1}` })) })), 45: last },
  })
  test.each([
    ['references that double and pass', doubling('allOf', true)],
    ['references that double and fail', doubling('anyOf', false)],
    ['a reference to itself', { $ref: '#' }],
  ])('%s run out of steps', async (_, schema) => {
    const check = await checkOf(schema)
    expect(refused(() => check(1)).code).toBe('too-large')
  })

  test('a million wrong items give twenty problems, and a million right ones none', async () => {
    const check = await checkOf({ items: { type: 'string' } })
    expect(check(Array(1e6).fill(1))).toHaveLength(20)
    expect(check(Array(1e6).fill('a'))).toBeUndefined()
  })
})

test.each([
  [{ key: 'a' }, undefined],
  [{ key: 1 }, [{ path: '/key', expected: 'a string', received: '1' }]],
  [{}, [{ path: '/key', expected: 'this required property', received: 'nothing' }]],
  [{ key: 'a', kee: 1 }, [{ path: '/kee', expected: 'no such property', received: '1' }]],
])("a service's shape words its problems with %j in the same way", (value, problems) => {
  expect(shape(v.strictObject({ key: v.string() }))(value)).toEqual(problems)
})
