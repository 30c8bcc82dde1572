import { deepStrictEqual } from 'node:assert'
import { readFileSync } from 'node:fs'
import { runInNewContext } from 'node:vm'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { decode, encode, MAX_VALUE_BYTES, sizeOf } from '../../host/wire/codec.ts'
import { narrow } from '../../host/wire/limits.ts'
import { conformance } from '../support/conformance.ts'
import { refused } from './refused.ts'
import { anyValue, hex, nested } from './values.ts'

const across = (value, preferJson = false) => decode(encode(value, 'input', preferJson), 'output')
const cyclic = { list: [] }
cyclic.list.push(cyclic)

describe.each([
  ['MessagePack', false],
  ['JSON where it fits', true],
])('as %s', (_, preferJson) => {
  test.each([
    ['negative zero', [-0, 0]],
    ['numbers that JSON lacks', [Number.NaN, Infinity, -Infinity]],
    ['the edges of safe integers', [2 ** 53 - 1, 1 - 2 ** 53, 2n ** 53n, -(2n ** 53n)]],
    ['the edges of 64 bits', [2n ** 64n - 1n, -(2n ** 63n)]],
    ['a float that looks like an integer', 2 ** 60],
    ['a __proto__ key', JSON.parse('{"__proto__": {"admin": true}}')],
    ['keys that libraries look at', { constructor: 1, toJSON: 2, hasOwnProperty: 3 }],
    ['a byte order mark', ['\ufeffa', `\ufeff${'a'.repeat(100)}`]],
    ['a replacement character', '\ufffd'.repeat(100)],
    ['Chinese text', '榫卯结构'.repeat(5000)],
    ['the edges of dates', [new Date(-8.64e15), new Date(8.64e15), new Date(-1), new Date(2 ** 34 * 1000)]],
    ['a map of 70,000 keys', Object.fromEntries(Array.from({ length: 70_000 }, (_, at) => [`k${at}`, at]))],
    ['the deepest nesting', nested(128)],
  ])('%s crosses unchanged', (_, value) => deepStrictEqual(across(value, preferJson), value))

  test.each([
    ['undefined', undefined, null],
    ['an undefined property', { a: undefined, b: 1 }, { b: 1 }],
    ['a small bigint', 5n, 5],
    ['a Buffer', Buffer.from([1]), Uint8Array.of(1)],
    ['an object with no prototype', Object.assign(Object.create(null), { a: 1 }), { a: 1 }],
    [
      'values of another realm',
      runInNewContext('({ a: [new Date(5), Uint8Array.of(1)] })'),
      { a: [new Date(5), Uint8Array.of(1)] },
    ],
  ])('%s takes its plain form', (_, value, plain) => deepStrictEqual(across(value, preferJson), plain))

  test.each([
    ['a function', { run() {} }, '/run', 'a function'],
    ['a Map', [new Map()], '/0', 'an instance of Map'],
    ['a RegExp', { 'a/b': /x/ }, '/a~1b', 'an instance of RegExp'],
    ['another typed array', { a: new Float32Array(1) }, '/a', 'an instance of Float32Array'],
    ['an undefined item', [1, undefined], '/1', 'nothing'],
    ['an invalid date', [new Date(Number.NaN)], '/0', 'an invalid date'],
    ['65 bits', [2n ** 64n], '/0', '18446744073709551616'],
    ['half of a surrogate pair', ['\ud800'], '/0', 'a string with half of a surrogate pair'],
    ['a cycle', cyclic, '/list/0', 'a cycle'],
  ])('%s is refused by its path', (_, value, path, received) => {
    expect(refused(() => encode(value, 'input', preferJson))).toMatchObject({ code: 'invalid-input', path, received })
  })

  test.each([
    ['nesting', () => nested(129)],
    ['items', () => Array(1_000_001).fill(0)],
    ['bytes', () => new Uint8Array(MAX_VALUE_BYTES)],
    ['text that grows in UTF-8', () => '榫'.repeat(MAX_VALUE_BYTES / 2)],
    ['shared branches', () => Array.from({ length: 60 }).reduce((branch) => [branch, branch], 0)],
  ])('%s past the limit is too large', (_, make) => {
    expect(refused(() => encode(make(), 'input', preferJson)).code).toBe('too-large')
  })

  test('any value crosses unchanged', () => {
    const crosses = (value) => deepStrictEqual(across(value, preferJson), value)
    fc.assert(fc.property(anyValue, crosses), { seed: 1, numRuns: 1500 })
  })
})

test.each([
  [2 ** 32 + 1, 'd3 0000000100000001'],
  [-0, 'cb 8000000000000000'],
  [{ a: undefined }, '80'],
  [Uint8Array.of(7), 'c4 01 07'],
])('%o is written as %s, which any library reads', (value, bytes) => {
  expect([...encode(value, 'input')]).toEqual([...hex(bytes)])
})

test.each([
  ['a small uint64', 'cf 0000000000000005', 5],
  ['integer keys', '82 01 c3 d0fb c2', { 1: true, '-5': false }],
])('%s can be read', (_, bytes, value) => deepStrictEqual(decode(hex(bytes), 'output'), value))

test.each([
  ['nothing', '', 'one that is cut short'],
  ['a second value', '01 02', '1 byte after it'],
  ['the unused byte', 'c1', 'the unused byte 0xc1'],
  ["msgpackr's RegExp", 'd4 78 00 92 a1 61 a0', 'extension 120'],
  ["msgpackr's record", 'd4 72 40 91 a1 61 01', 'extension 114'],
  ["msgpackr's undefined", 'd4 00 00', 'extension 0'],
  ['bad UTF-8 in a short string', 'a2 c3 28', 'other bytes'],
  ['bad UTF-8 in a long string', `d9 64 ${'61'.repeat(99)} ff`, 'other bytes'],
  ['bad UTF-8 in a long key', `81 d9 64 ${'61'.repeat(99)} ff 01`, 'other bytes'],
  ['an encoded surrogate', 'a3 ed a0 80', 'other bytes'],
  ['an array as a key', '81 90 01', 'a key of MessagePack type 0x90'],
  ['nested headers with huge lengths', 'dd 00ffffff'.repeat(10_000), 'one that is cut short'],
  ['a timestamp past any date', 'c7 0c ff 00000000 7fffffffffffffff', 'one out of range'],
])('MessagePack with %s is refused', (_, bytes, received) => {
  expect(refused(() => decode(hex(bytes), 'output'))).toMatchObject({ code: 'invalid-output', received })
})

test.each([
  ['deep MessagePack', 'too-large', hex(`${'91'.repeat(100_000)} 00`)],
  ['long MessagePack', 'too-large', hex(`dd 000f4241 ${'00'.repeat(1_000_001)}`)],
  ['deep JSON', 'too-large', '['.repeat(100_000)],
  ['long JSON', 'too-large', `[${'0,'.repeat(1_000_000)}0]`],
  ['broken JSON', 'invalid-output', '{"a": }'],
  ['JSON with half of a surrogate pair', 'invalid-output', '["\\ud800"]'],
])('%s ends in %s', (_, code, encoded) => expect(refused(() => decode(encoded, 'output')).code).toBe(code))

test('damaged bytes give a value that can cross, or a refusal with a path', () => {
  const survives = (value, at, byte) => {
    const bytes = Uint8Array.from(encode(value, 'input'))
    bytes[at % bytes.length] = byte
    const fault = refused(() => deepStrictEqual(across(decode(bytes, 'output')), decode(bytes, 'output')))
    if (fault) expect(fault).toMatchObject({ code: 'invalid-output', path: expect.any(String) })
  }
  fc.assert(fc.property(anyValue, fc.nat(), fc.nat(255), survives), { seed: 2, numRuns: 3000 })
})

test.each([8, 64, 5000, 100_000])('%i bytes are a view of neither guest memory nor a reused buffer', (size) => {
  const filled = (byte) => ({ data: new Uint8Array(size).fill(byte) })
  const encoded = encode(filled(1), 'input')
  const memory = Uint8Array.from(encoded)
  const decoded = decode(memory, 'output')
  memory.fill(0)
  for (let round = 0; round < 300; round++) across(filled(2))
  deepStrictEqual(decoded, filled(1))
  deepStrictEqual(decode(encoded, 'output'), filled(1))
  expect(decoded.data.buffer.byteLength).toBe(size)
})

test('a small value does not hold on to the buffer of a large one', () => {
  encode(new Uint8Array(2 ** 22), 'input')
  for (const small of [1, 2]) expect(encode(small, 'input').buffer.byteLength).toBeLessThan(2 ** 16)
})

test('the size of JSON is its bytes in UTF-8', () => {
  const text = JSON.stringify('a榫😀'.repeat(9000))
  expect(sizeOf(text)).toBe(Buffer.byteLength(text))
})

const suite = conformance('msgpack')

test.skipIf(!suite)('the MessagePack test suite', () => {
  const counts = { read: 0, refused: 0 }
  const groups = JSON.parse(readFileSync(`${suite}/msgpack-test-suite.json`, 'utf8'))
  for (const { msgpack, ext, bignum, binary, timestamp, ...plain } of Object.values(groups).flat()) {
    let [value] = Object.values(plain)
    if (bignum) value = narrow(BigInt(bignum))
    if (binary !== undefined) value = hex(binary)
    if (timestamp) value = new Date(timestamp[0] * 1000 + Math.floor(timestamp[1] / 1e6))
    for (const bytes of msgpack.map(hex)) {
      if (ext) expect(refused(() => decode(bytes, 'output')).received).toBe(`extension ${ext[0]}`)
      else deepStrictEqual(decode(bytes, 'output'), value)
      counts[ext ? 'refused' : 'read']++
    }
  }
  expect(counts).toEqual({ read: 222, refused: 11 })
})
