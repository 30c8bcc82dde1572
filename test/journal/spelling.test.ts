import fc from 'fast-check'
import { expect, test } from 'vitest'
import { JOURNAL } from '../../host/journal/entries.ts'
import { LogWriter } from '../../host/journal/log-writer.ts'
import { VALUE } from '../../host/journal/spelling.ts'
import { encode } from '../../host/wire/codec.ts'
import { fromJson } from '../../host/wire/json.ts'
import { anyValue, hex } from '../wire/values.ts'

let written = ''
const utf8 = new TextDecoder('utf-8', { fatal: true })
const log = new LogWriter({ write: (bytes) => (written = utf8.decode(bytes)) }, JOURNAL, 0)

function spelled(encoded) {
  VALUE.write(log, log.beginLine(), encoded)
  log.endLine()
  log.drain()
  expect(written.indexOf('\n')).toBe(written.length - 1)
  const { seq: _, ...fields } = JSON.parse(written)
  return fields
}

const plain = (encoded) => (typeof encoded === 'string' ? encoded : Buffer.from(encoded).toString('hex'))
const comesBack = (encoded) => expect(plain(VALUE.read(fromJson(spelled(encoded))))).toBe(plain(encoded))

// Journals that exist depend on these: a value with no exact form must always encode to the bytes on its left.
test.each([
  [hex('82 a161 01 a162 92 c0 c3'), { value: { a: 1, b: [null, true] } }],
  [hex('95 7f cc80 cd0100 ce00010000 d30000000100000000'), { value: [127, 128, 256, 65_536, 2 ** 32] }],
  [hex('94 ff d0df d1ff7f cb3ff8000000000000'), { value: [-1, -33, -129, 1.5] }],
  [hex('a7 22 5c 0a 00 e282ac'), { value: '"\\\n\0€' }],
  [hex('c4 02 fffe'), { value: { $bytes: '//4=' } }],
  [hex('d6ff 00000001'), { value: { $date: '1970-01-01T00:00:01.000Z' } }],
  [hex('81 a4 24696e74 01'), { value: { $$int: 1 } }],
  ['{"a":[1]}', { value: { a: [1] }, valueAs: 'json' }],
  ['{"a": 1.0}', { value: { a: 1 }, valueAs: 'json', valueExact: '{"a": 1.0}' }],
  [hex('cc 01'), { value: 1, valueExact: { $bytes: 'zAE=' } }],
  [hex('82 a161 01 a161 02'), { value: { a: 2 }, valueExact: { $bytes: 'gqFhAaFhAg==' } }],
  [hex('82 a161 01 a131 02'), { value: { 1: 2, a: 1 }, valueExact: { $bytes: 'gqFhAaExAg==' } }],
  [hex('a1 ff'), { valueExact: { $bytes: 'of8=' } }],
  [hex(''), { valueExact: { $bytes: '' } }],
  ['{not json', { valueExact: '{not json' }],
])('%o is written as %j', (encoded, fields) => {
  expect(spelled(encoded)).toEqual(fields)
  comesBack(encoded)
})

test('what the host encodes is readable, and comes back exactly', () => {
  const value = fc.oneof(anyValue, fc.jsonValue(), fc.uint8Array({ maxLength: 600, size: 'max' }))
  const property = fc.property(value, fc.boolean(), (value, json) => {
    const encoded = encode(value, 'input', json)
    expect(spelled(encoded)).toHaveProperty('value')
    comesBack(encoded)
  })
  fc.assert(property, { seed: 1, numRuns: 2000 })
})

test('whatever a guest sends comes back exactly', () => {
  const changes = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 })
  const property = fc.property(fc.oneof(anyValue, fc.jsonValue()), changes, (value, changes) => {
    const bytes = encode(value, 'input').slice()
    for (const [at, byte] of changes) bytes[at % bytes.length] = byte
    comesBack(bytes)
  })
  fc.assert(property, { seed: 2, numRuns: 4000 })
})

test.each([128, 129, 5000])('%i levels of nesting come back', (levels) => {
  comesBack(hex(`${'91'.repeat(levels)}c400`))
  comesBack(`${'['.repeat(levels)}{"$int":"x"}${']'.repeat(levels)}`)
})
