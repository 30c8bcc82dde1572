import { readFileSync } from 'node:fs'
import { setFlagsFromString } from 'node:v8'
import { pack, unpack } from 'msgpackr'
import { describe, expect, test } from 'vitest'
import { Budget } from '../../../host/meter/index.ts'
import type { LinkOptions } from '../../../host/sandbox/component/binding.ts'
import { instantiate, MODES } from './instance.ts'

// QuickJS uses extended constants. A host turns them on for itself, but there is none here.
if (process.versions.node.startsWith('20.')) setFlagsFromString('--experimental-wasm-extended-const')

type Value = { tag: 'json'; val: string } | { tag: 'msgpack'; val: Uint8Array }

/** As much of WASI as these runtimes need to start. Every other function returns nothing. */
const WASI: Record<string, (length: number) => unknown> = {
  'monotonic-clock now': () => Math.round(performance.now() * 1e6),
  'wall-clock now': () => ({ seconds: 1, nanoseconds: 0 }),
  'random get-random-bytes': (length) => new Uint8Array(length).fill(7),
  'environment get-arguments': () => [],
  'environment get-environment': () => [['LANG', 'C']],
  'preopens get-directories': () => [],
  'stdin get-stdin': () => 'stdin',
  'stdout get-stdout': () => 'stdout',
  'stderr get-stderr': () => 'stderr',
}

describe.each(MODES)('with suspend $suspend', ({ suspend }) => {
  const resolve: LinkOptions['resolve'] = (from, name) => {
    if (name !== 'call') return { call: WASI[`${from.split(/[/@]/)[1]} ${name}`] ?? ((): void => {}) }
    function call(capability: string, input: Value): unknown {
      const result = {
        tag: 'ok',
        val: capability === 'random.bytes' ? { tag: 'msgpack', val: pack(Buffer.alloc(32, 7)) } : input,
      }
      return suspend ? Promise.resolve(result) : result
    }
    return { call, waits: true }
  }

  test.each(['probe-rust', 'probe-go', 'probe-ts'])('%s is metered and linked, and calls the host', async (name) => {
    const bytes = readFileSync(new URL(`../../plugins/${name}/plugin.wasm`, import.meta.url))
    const instance = instantiate(bytes, {
      budget: new Budget({ fuel: 1e10, memory: 2 ** 26, suspend }),
      suspend,
      resolve,
    })
    expect(await instance.call('lifecycle', 'init', { tag: 'json', val: '{}' })).toMatchObject({ tag: 'ok' })
    for (const size of [0, 100, 200_000]) {
      const input = { text: 'é'.repeat(size) }
      const request = { tag: 'json', val: JSON.stringify({ capability: 'other.echo', input }) }
      const { val: value } = (await instance.call('invoke', 'probe.call', request)) as { val: Value }
      expect(value.tag === 'json' ? JSON.parse(value.val) : unpack(value.val)).toEqual({ ok: true, value: input })
    }
  })
})
