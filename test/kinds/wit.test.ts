import { parse } from '@bytecodealliance/jco-transpile/wasm-tools'
import { describe, expect, test, vi } from 'vitest'
import { stringify } from '../../host/wire/json.ts'
import { mortise } from '../cli/mortise.ts'
import { connected, overStdio } from '../server/mcp-client.ts'
import { PLACEMENTS, testHost } from '../support/host.ts'
import { IMPORTS, peer } from './guests.ts'
import { mirrored, SAMPLES } from './samples.ts'

vi.setConfig({ testTimeout: 120_000 })

describe.each(['wit-rust', 'wit-js'])('%s', (name) => {
  test.each(PLACEMENTS)('every type crosses both ways, in the %s placement', async (placement) => {
    const host = await testHost()
    await host.use(IMPORTS)
    const seen = []
    host.intercept('approve', (call, next) => {
      if (call.capability === 'mirror.reflect') seen.push(call.parcel.value.value)
      return next(call)
    })
    const plugin = await host.load(peer(name), { grant: 'all', placement })
    for (const value of SAMPLES) expect(await host.call('peer.api.relay', { value })).toStrictEqual(value)
    expect(seen).toEqual(SAMPLES)
    expect([await plugin.call('count', {}), await plugin.call('count', {})].join()).toBe('1,2')
    expect(await plugin.call('greet', { name: 'Ada' })).toBe('Hello, Ada!')
    expect(await plugin.call('look', { key: 'answer' })).toBe('found 42')
    expect(await plugin.call('look', { key: 'x' })).toMatch(/^failed: .*no x/)
    expect(await plugin.call('divide', { dividend: 2n ** 64n - 2n, divisor: 2 })).toBe(2n ** 63n - 1n)
    await expect(plugin.call('divide', { dividend: 1, divisor: 0 })).rejects.toMatchObject({
      code: 'failed',
      details: { code: 'err', details: 'red' },
    })
  })

  test('every type crosses through MCP', async () => {
    const { client, call } = await connected(await overStdio(['peer', '--project', await mirrored(name)]))
    const { tools } = await client.listTools()
    expect(tools.find((tool) => tool.name === 'peer_greet').inputSchema.required).toEqual(['name'])
    for (const value of JSON.parse(stringify(SAMPLES))) {
      const result = await call('peer_api_relay', { value })
      expect(result.structuredContent, result.content[0].text).toEqual(value)
    }
  })

  test('every type crosses through the command', async () => {
    const cwd = await mirrored(name)
    const value = SAMPLES[0]
    const { stdout, stderr } = await mortise(['call', 'peer', 'relay', stringify({ value }), '--json'], { cwd })
    expect(JSON.parse(stdout).value, stdout + stderr).toEqual(JSON.parse(stringify(value)))
  })
})

test('a value that does not fit is refused with its path, and the instance keeps its state', async () => {
  const host = await testHost()
  await host.use(IMPORTS)
  const plugin = await host.load(peer('wit-rust'), { grant: 'all' })
  await plugin.call('count', {})
  const wrong = {
    unsigned: 2n ** 64n,
    signed: 0.5,
    letter: 'ab',
    color: 'pink',
    access: ['fly'],
    small: [256],
    shapes: [{ tag: 'cube' }],
    extra: 1,
  }
  for (const [field, value] of Object.entries(wrong)) {
    await expect(plugin.call('relay', { value: { ...SAMPLES[0], [field]: value } })).rejects.toMatchObject({
      code: 'invalid-input',
      message: expect.stringContaining(field),
    })
  }
  expect(await plugin.call('count', {})).toBe(2)
})

test('imports that are not met are named at load, with what would meet them', async () => {
  const host = await testHost()
  await expect(host.load(peer('wit-rust'))).rejects.toThrow(/reflect: provide the capability mirror.reflect/)
  await host.use(IMPORTS)
  await expect(host.load(peer('wit-rust'), { grant: ['use:mirror.reflect'] })).rejects.toMatchObject({
    message: expect.stringContaining('--grant use:mirror.lookup'),
    details: { unmet: ['example:types/mirror@1.0.0#lookup'] },
  })
})

test('an import of WASI under another type is refused', async () => {
  const binary = await parse(`(component
    (import "wasi:random/random@0.2.0" (instance $random (export "get-random-u64" (func (result u32)))))
    (core func (canon lower (func $random "get-random-u64"))))`)
  await expect((await testHost()).load(binary)).rejects.toThrow(/another type than WASI's/)
})

test('a composed component runs', async () => {
  const binary = await parse(`(component
    (component $Inner
      (core module $M (func (export "f") (param i32) (result i32) (i32.add (local.get 0) (i32.const 1))))
      (core instance $m (instantiate $M))
      (func (export "next") (param "n" u32) (result u32) (canon lift (core func $m "f"))))
    (component $Outer
      (import "next" (func $next (param "n" u32) (result u32)))
      (core func $next (canon lower (func $next)))
      (core module $M (import "" "next" (func $next (param i32) (result i32)))
        (func (export "f") (param i32) (result i32) (call $next (call $next (local.get 0)))))
      (core instance $m (instantiate $M (with "" (instance (export "next" (func $next))))))
      (func (export "twice") (param "n" u32) (result u32) (canon lift (core func $m "f"))))
    (instance $inner (instantiate $Inner))
    (instance $outer (instantiate $Outer (with "next" (func $inner "next"))))
    (export "twice" (func $outer "twice")))`)
  expect(await (await (await testHost()).load(binary)).call('twice', { n: 1 })).toBe(3)
})

test('inspect lists the functions, and those that cannot be capabilities', async () => {
  const { stdout } = await mortise(['inspect', peer('wit-rust')])
  expect(stdout).toMatch(/peer\.greet .*takes \{ name: string, greeting\?: string \| null \}/s)
  expect(stdout).toMatch(/counter\.next: it takes or returns a resource/)
  expect(stdout).toContain('use:mirror.reflect')
})
