import { deepStrictEqual } from 'node:assert'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Fault } from '../../host/wire/fault.ts'
import { fromJson, parse, stringify, toJson } from '../../host/wire/json.ts'
import { refused } from './refused.ts'
import { anyValue, nested } from './values.ts'

test.each([
  [Uint8Array.of(1, 2), '{"$bytes":"AQI="}'],
  [new Date(0), '{"$date":"1970-01-01T00:00:00.000Z"}'],
  [2n ** 60n, '{"$int":"1152921504606846976"}'],
  [-Infinity, '{"$float":"-Infinity"}'],
  [{ $bytes: 'text' }, '{"$$bytes":"text"}'],
  [{ $$date: 1 }, '{"$$$date":1}'],
  [{ $int: 1, other: 2 }, '{"$int":1,"other":2}'],
  [{ $ref: '#' }, '{"$ref":"#"}'],
])('%o is written as %s', (value, text) => {
  expect(stringify(value)).toBe(text)
  deepStrictEqual(parse(text, 'input'), value)
})

test.each([
  ['a byte order mark and CRLF', '\ufeff{\r\n "a": 1\r\n}\r\n', { a: 1 }],
  ['a wide integer with no tag', '[9007199254740993, "9007199254740993"]', [9007199254740993n, '9007199254740993']],
  ['a small tagged integer', '{"$int": "7"}', 7],
  ['base64 with no padding', '{"$bytes": "AQI"}', Uint8Array.of(1, 2)],
  ['a day with no time', '{"$date": "2030-01-02"}', new Date('2030-01-02T00:00:00Z')],
  ['the deepest nesting', JSON.stringify(nested(128)), nested(128)],
])('%s can be read', (_, text, value) => deepStrictEqual(parse(text, 'input'), value))

test.each([
  ['{"a": 1,\n}', 'expected a key in double quotes at line 2, column 1'],
  ["{'a': 1}", 'expected a key in double quotes at line 1, column 2'],
  ['{"a": ["\\x"]}', '/a/0: expected text, a valid escape or a closing quote at line 1, column 9'],
  ['', 'received the end of the text'],
  ['1 2', 'expected the end of the JSON'],
  ['1e999', 'a number that a double can hold'],
  ['123456789012345678901234567890', 'an integer of at most 64 bits'],
  ['{"a": {"$bytes": "#"}}', '/a/$bytes: expected a string with base64'],
  ['{"$date": "2030-02-30"}', 'an ISO 8601 date'],
  ['{"$date": "2030-01-01T10:00"}', 'with a zone if it has a time'],
  ['{"$int": 5}', 'a string with the digits of an integer'],
  [JSON.stringify(nested(129)), '128 levels of nesting'],
])('%j is refused', (text, words) => expect(refused(() => parse(text, 'input')).message).toContain(words))

test('a fault inside a value is written as its data', () => {
  const fault = new Fault('failed', 'No', { details: Uint8Array.of(1) })
  expect(toJson({ fault })).toEqual({
    fault: { code: 'failed', message: 'No', details: { $bytes: 'AQ==' }, transient: false },
  })
})

test('any value comes back from its text and from its tree', () => {
  const returns = (value) => {
    deepStrictEqual(parse(stringify(value), 'input'), value)
    deepStrictEqual(fromJson(JSON.parse(stringify(value, 2))), value)
  }
  fc.assert(fc.property(anyValue, returns), { seed: 3, numRuns: 1500 })
})

test('an inherited key neither hides a tag nor makes one', () => {
  const heir = (inherited, own) => Object.assign(Object.create(Object.assign(Object.create(null), inherited)), own)
  expect(fromJson(heir({ added: 1 }, { $bytes: 'AQ==' }))).toEqual(Uint8Array.of(1))
  expect(stringify(heir({ added: 1 }, { $bytes: 'text' }))).toBe('{"$$bytes":"text"}')
  expect(stringify(heir({ $bytes: 'text' }, {}))).toBe('{}')
})

test('tagging and untagging leave what they are given as it was', () => {
  const leaves = (value) => {
    const before = structuredClone(value)
    const json = toJson(value)
    const text = JSON.stringify(json)
    fromJson(json)
    deepStrictEqual([value, JSON.stringify(json)], [before, text])
  }
  fc.assert(fc.property(anyValue, leaves), { seed: 3, numRuns: 500 })
})
