// Where mortise/extism has no peer to be compared with: its sources, its limits and its refusals.
import { readFileSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import createPlugin from 'mortise/extism'
import { expect, onTestFinished, test } from 'vitest'
import { serving } from '../sharing/servers.ts'
import { extismGuest, peer } from './guests.ts'

const path = peer('extism-echo')
const data = new Uint8Array(readFileSync(path))
const served = () => serving((_, response) => response.end(data))

async function created(...args) {
  const plugin = await createPlugin(...args)
  onTestFinished(() => plugin.close())
  return plugin
}

test.each([
  ['a path', () => path],
  ['a file URL', () => pathToFileURL(path)],
  ['a URL', served],
  ['a response', async () => fetch(await served())],
  ['a buffer', () => data.buffer],
  ['JSON', () => JSON.stringify({ wasm: [{ path }] })],
  ['a manifest with a URL', async () => ({ wasm: [{ url: await served() }] })],
])('it loads from %s', async (_, source) => {
  expect((await (await created(source())).call('echo', 'hi')).text()).toBe('hi')
})

test.each([
  [{ wasm: [{ data, hash: '00' }] }, {}, /SHA-256/],
  [{ wasm: [{ data }, { data }] }, {}, /one module/],
  [{ wasm: [path] }, {}, /Give the plugin as bytes/],
  [JSON.stringify({ wasm: [{ path }], allowed_paths: { data: '/missing' } }), {}, /Set the option allowedPaths/],
  [new WebAssembly.Module(data), {}, /cannot be metered/],
  [path, { allowedHosts: ['*'] }, /Name each host/],
  [path, { allowedHosts: ['127.0.0.1'], fetch }, /cannot guard them/],
  [path, { logLevel: 'loud' }, /not a log level/],
  [peer('extism-go'), {}, /useWasi/],
  [peer('extism-rust'), {}, /imports .*(shout|scale)\. Give that under functions/],
  [peer('wit-rust'), {}, /is a component/],
])('refusal %#', { timeout: 30_000 }, async (source, options, message) => {
  await expect(createPlugin(source, options)).rejects.toThrow(message)
})

const GROW = '(if (i32.lt_s (memory.grow (i32.const 20)) (i32.const 0)) (then unreachable))'

test.each([
  ['(loop (br 0))', { timeout_ms: 200 }, {}, 'timeout'],
  ['(loop (br 0))', {}, { timeoutMs: 200, runInWorker: true }, 'timeout'],
  ['(loop (br 0))', {}, { limits: { fuel: 1e6 } }, 'out-of-fuel'],
  [GROW, { memory: { max_pages: 16 } }, {}, 'out-of-memory'],
])('%s under %j and %j ends in %s, and the next call works', async (body, manifest, options, code) => {
  const data = await extismGuest({ run: `(if (call $armed) (then ${body}))` })
  const plugin = await created({ wasm: [{ data }], ...manifest }, options)
  await expect(plugin.call('run', 'go')).rejects.toMatchObject({ code })
  expect(await plugin.call('run')).toBeNull()
})

test('calls that overlap each keep their own host context', async () => {
  const shout = async (context) => context.store(await context.hostContext())
  const functions = { 'extism:host/user': { shout }, math: { scale: () => 1 } }
  const plugin = await created(peer('extism-rust'), { functions })
  const outputs = await Promise.all(['a', 'b', 'c'].map((who) => plugin.call('custom', '-', who)))
  expect(outputs.map((output) => output.text())).toEqual(['a 1', 'b 1', 'c 1'])
})

test('more calls than a queue holds all get their turn, until it is closed', async () => {
  const plugin = await createPlugin({ wasm: [{ data }], allowed_paths: { data: '/missing' } }, { allowedPaths: {} })
  const inputs = Array.from({ length: 1500 }, (_, index) => `${index}`)
  const outputs = await Promise.all(inputs.map((input) => plugin.call('echo', input)))
  expect(outputs.map((output) => output.text())).toEqual(inputs)
  await plugin.close()
  await expect(plugin.call('echo')).rejects.toThrow('has been closed')
})

test('text that was cut inside a character goes in as Extism would send it', async () => {
  const cut = 'a😀'.slice(0, 2)
  expect((await (await created(path)).call('echo', cut)).bytes()).toEqual(new TextEncoder().encode(cut))
})
