import { deepStrictEqual } from 'node:assert'
import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { decode } from '../../host/wire/codec.ts'
import { conformance } from '../support/conformance.ts'
import { anyValue, hex, nested } from '../wire/values.ts'
import { MATRIX, stage } from './probe.ts'

const suite = conformance('msgpack')

const VALUES = {
  'nothing, and emptiness': [null, '', [], {}, new Uint8Array()],
  integers: [0, -1, 2 ** 31, 2 ** 32 + 1, Number.MAX_SAFE_INTEGER, 2n ** 53n + 1n, 2n ** 64n - 1n, -(2n ** 63n)],
  floats: [0.1, -0, 1e300, 5e-324, 2 ** 70, Number.NaN, Infinity, -Infinity],
  text: ['\0', '\ufeffé😀\u2028', '"\\'],
  dates: [new Date(0), new Date(-1), new Date('2500-01-01T00:00:00.001Z')],
  'keys that mean something in JavaScript': [JSON.parse('{"__proto__":{"a":1},"constructor":2,"$bytes":"AA=="}')],
  'the deepest value': [nested(128)],
  'large values': [new Uint8Array(2 ** 20).fill(7), 'é'.repeat(2 ** 19), Array.from({ length: 70_000 }, (_, n) => n)],
}

describe.each(MATRIX)('$language, $placement', (where) => {
  test('values cross unchanged', async () => {
    const probe = await (await stage(where)).load('probe')
    for (const [kind, values] of Object.entries(VALUES)) {
      for (const value of values) deepStrictEqual(await probe.call('probe.echo', value), value, kind)
    }
    const echoes = fc.asyncProperty(anyValue, async (value) => {
      deepStrictEqual(await probe.call('probe.echo', value), value)
    })
    await fc.assert(echoes, { seed: 5, numRuns: 100 })
  })

  // The host has one way to write each value, so the suite's other encodings are put in its place.
  test.skipIf(!suite)('every encoding in the MessagePack test suite is read', async () => {
    const { host, load } = await stage(where)
    await load('probe')
    host.intercept('provide', (call, next) => {
      const bytes = call.input
      if (call.capability === 'probe.echo') call.parcel.encoded = () => bytes
      return next(call)
    })
    const groups = JSON.parse(readFileSync(`${suite}/msgpack-test-suite.json`, 'utf8'))
    const counts = { read: 0, refused: 0 }
    for (const { msgpack, ext } of Object.values(groups).flat()) {
      for (const bytes of msgpack.map(hex)) {
        const { ok, value } = await host.tryCall('probe.echo', bytes)
        if (ok) deepStrictEqual(value, decode(bytes, 'output'))
        expect(ok, Buffer.from(bytes).toString('hex')).toBe(!ext)
        counts[ok ? 'read' : 'refused']++
      }
    }
    expect(counts).toEqual({ read: 222, refused: 11 })
  })
})
