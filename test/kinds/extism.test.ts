import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe as describeModule } from 'mortise/meter'
import { describe, expect, test, vi } from 'vitest'
import { spell } from '../../host/sandbox/kinds/pdk/abi.ts'
import { PREVIEW1_TYPES } from '../../host/sandbox/wasi/preview1/signatures.ts'
import { mortise } from '../cli/mortise.ts'
import { folderWith } from '../project/folder.ts'
import { connected, overStdio } from '../server/mcp-client.ts'
import { serving } from '../sharing/servers.ts'
import { PLACEMENTS, testHost, WAITING } from '../support/host.ts'
import { extismGuest, IMPORTS, peer, textOf } from './guests.ts'

vi.setConfig({ testTimeout: 60_000 })

const USES = ['use:user.shout', 'use:math.scale']

async function loaded(source, { grant = [], ...options } = {}) {
  const host = await testHost()
  await host.use(IMPORTS)
  const plugin = await host.load(source, { as: 'peer', grant: [...USES, ...grant], ...options })
  return { host, plugin, say: async (name, input) => textOf(await plugin.call(name, input)) }
}

describe.each(PLACEMENTS)('%s', (placement) => {
  test.each(['extism-rust', 'extism-go'])('%s runs on the services', async (name) => {
    const { host, plugin, say } = await loaded(peer(name), { placement, config: { a: 'one' } })
    expect([await say('echo', 'é'), await say('echo', { a: [1] }), await say('echo')]).toEqual(['é', '{"a":[1]}', ''])
    expect(await host.call('peer.echo', Uint8Array.of(255))).toEqual(Uint8Array.of(255))
    expect(await say('custom', 'hi')).toBe('HI 4.5')
    expect(await say('setting', 'a')).toBe('one')
    await plugin.configure({ a: 'two' })
    expect(await say('setting', 'a')).toBe('two')
    await plugin.call('logs', 'it')
    expect(host.logs.map(({ level }) => level)).toEqual(['debug', 'debug', 'info', 'warn', 'error'])
    await expect(say('fail', 'No')).rejects.toMatchObject({ code: 'failed', message: expect.stringMatching(/^No/) })
  })
})

test.each(WAITING)('variables outlast the instance only with kv, in the %s placement', async (placement) => {
  for (const [grant, kept] of [
    [[], 'b'],
    [['kv'], 'ab'],
  ]) {
    const { plugin, say } = await loaded(peer('extism-rust'), { grant, placement })
    await say('append', 'a')
    await plugin.restart()
    expect([await say('append', 'b'), await say('append', '')]).toEqual([kept, 'unset'])
  }
})

test("Extism's manifest declares, and grants nothing", async () => {
  const origin = await serving((_, response) => response.end('pong'))
  const { host: address } = new URL(origin)
  const folder = folderWith({
    'files/a.txt': 'hello',
    'go.json': `\ufeff${JSON.stringify({
      wasm: [{ path: peer('extism-go') }],
      config: { a: 'one' },
      allowed_hosts: [address],
      allowed_paths: { 'ro:files': '/mnt/files' },
      memory: { max_pages: 400, max_var_bytes: 10 },
      timeout_ms: 20_000,
    })}`,
  })
  const mounts = { 'mnt.files': join(folder, 'files') }
  const bare = await loaded(join(folder, 'go.json'), { mounts })
  expect([await bare.say('setting', 'a'), await bare.say('cat', '/mnt/files/a.txt')]).toEqual(['one', 'unreadable'])
  expect(bare.plugin.limits.timeout).toBe(20_000)
  expect(bare.plugin.limits.memory).toBeLessThan(40 * 2 ** 20)
  await expect(bare.say('append', 'far too long')).rejects.toThrow(/may take 10/)
  await expect(bare.say('fetch', origin)).rejects.toMatchObject({ code: 'denied' })
  const { say } = await loaded(join(folder, 'go.json'), { mounts, grant: [`net:${address}`, 'fs:read:mnt.files'] })
  expect([await say('fetch', origin), await say('cat', '/mnt/files/a.txt')]).toEqual(['200 none pong', 'hello'])
})

test.each([
  ['(import "wasi_snapshot_preview1" "fd_write" (func (param i64) (result i32)))', /another type than WASI's/],
  ['(import "wasi_snapshot_preview1" "fork" (func))', /which WASI does not have/],
  ['(import "extism:host/env" "free" (func (param i32)))', /another type than Extism's/],
  ['(import "env" "table" (table 1 funcref))', /may import only functions/],
  ['(import "kv" "get" (func))', /kv#get: provide the capability imports.kv.get/],
])('%s is refused at load', async (imports, message) => {
  const loading = (await testHost()).load(await extismGuest({ imports }))
  await expect(loading).rejects.toMatchObject({ code: 'invalid-plugin', message: expect.stringMatching(message) })
})

test("the types of WASI preview 1 are those of Wasmtime's adapter, and all can be linked", async () => {
  const standard = describeModule(readFileSync('dist/wasi_snapshot_preview1.reactor.wasm'))
    .exports.filter(({ name, kind }) => kind === 'function' && !/^cabi_|adapter/.test(name))
    .map(({ name, type }) => [name, spell(type)])
  expect(PREVIEW1_TYPES).toEqual(Object.fromEntries(standard))
  const imports = Object.entries(PREVIEW1_TYPES).map(
    ([name, type]) => `(import "wasi_snapshot_preview1" "${name}" (func (param ${type.replace('->', ') (result')})))`,
  )
  const plugin = await (await testHost()).load(await extismGuest({ imports: imports.join('\n') }))
  expect(await plugin.call('run')).toBeNull()
})

test('the command takes text, JSON, files and bytes', async () => {
  const cwd = folderWith({ 'plugin.wasm': readFileSync(peer('extism-echo')), 'in.txt': 'from a file' })
  const call = async (...args) => (await mortise(['call', 'plugin.wasm', 'echo', ...args], { cwd })).stdout
  const printed = await Promise.all([
    call('plain text'),
    call('{"a": 1}'),
    call('@in.txt'),
    call('{"$bytes":"/w=="}', '--json'),
  ])
  expect(printed).toEqual(['plain text\n', '{"a": 1}\n', 'from a file\n', expect.stringContaining('{"$bytes":"/w=="}')])
})

test('its exports are tools for MCP', async () => {
  const { call } = await connected(await overStdio([peer('extism-echo')]))
  const { content, isError } = await call('peer_echo', { input: 'hi' })
  expect([isError, content]).toEqual([undefined, [{ type: 'text', text: 'hi' }]])
  expect(await call('peer_echo', { text: 'hi' })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('has no argument text') }],
  })
})
