// What the wire adds to a call: check, encode, decode, check. The peer is msgpackr and ajv with no guard at all.
import { createRequire } from 'node:module'
import { Ajv2020 } from 'ajv/dist/2020.js'
import { decode, encode } from '../../host/wire/codec.ts'
import { loadCheck, type Schema } from '../../host/wire/schema.ts'
import { generateCheck } from '../../host/wire/schema-compiler.ts'
import { measure, printTable, type Row } from './measure.ts'

const object = (properties: Record<string, Schema>): Schema => ({
  type: 'object',
  required: Object.keys(properties),
  properties,
})
const times = <T>(length: number, make: (at: number) => T): T[] => Array.from({ length }, (_, at) => make(at))

const bytes = object({ data: { format: 'binary' } })
const text = object({ text: { type: 'string' } })
const numbers = { type: 'array', items: { type: 'number' } }
const person = object({
  id: { type: 'integer' },
  name: { type: 'string' },
  admin: { type: 'boolean' },
  scores: numbers,
})

const CASES: [name: string, schema: Schema, value: unknown][] = [
  ['64 bytes', bytes, { data: new Uint8Array(64) }],
  ['1 KB of bytes', bytes, { data: new Uint8Array(1024) }],
  ['64 KB of bytes', bytes, { data: new Uint8Array(65_536) }],
  [
    '1 KB of objects',
    { type: 'array', items: person },
    times(20, (id) => ({ id, name: `Person number ${id}`, admin: id % 2 === 0, scores: [id, 7.5] })),
  ],
  ['10,000 integers', numbers, times(10_000, (at) => at * 7)],
  ['10,000 floats', numbers, times(10_000, (at) => at + 0.5)],
  ['30 KB of English text', text, { text: 'A mortise and a tenon, joined.'.repeat(1000) }],
  ['30 KB of Chinese text', text, { text: '榫卯是木构件的连接。'.repeat(1000) }],
]

// The CommonJS build is a second copy, which the wire's own packers have not been added to.
const { Packr } = createRequire(import.meta.url)('msgpackr')
const packr = new Packr({ useRecords: false, copyBuffers: true })
const ajv = new Ajv2020({ strict: false, validateFormats: false })
const rows: Row[] = []
for (const [name, schema, value] of CASES) {
  const check = await loadCheck(generateCheck(schema))
  const validate = ajv.compile(schema)
  if (check(value) || !validate(value)) throw new Error(`${name} does not match its schema`)
  const timings = await measure({
    ours: () => check(value) ?? check(decode(encode(value, 'input'), 'output')),
    peer: () => validate(value) && validate(packr.unpack(packr.pack(value))),
  })
  rows.push({ name, ...timings, kind: 'cost' })
}
printTable('Encoding, decoding and two schema checks, against unguarded msgpackr and ajv', rows)
