import { cpSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Fault } from 'mortise'
import { type TestOptions, type TestPlugin, testPlugin } from 'mortise/testing'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { build, project, ROOT, removeProjects, run } from '../sdk-ts/project.ts'

afterAll(removeProjects)

const dir = project({
  'manifest.yaml': `
name: probe
version: 1.0.0
entrypoint: plugin.wasm
capabilities: [probe.call, probe.seen, probe.spin]
depends: [{ name: crm, version: ^2.1.0 }]
uses: [crm.lookup, calculator.evaluate]
listens: [ask.*, timer.*]
permissions: [kv, "net:example.com", "env:PATH", "fs:read:docs"]
config: { type: object }`,
})
cpSync('test/plugins/probe-ts/plugin.wasm', join(dir, 'plugin.wasm'))

async function start(options?: TestOptions): Promise<TestPlugin> {
  const plugin = await testPlugin(dir, options)
  onTestFinished(plugin.close)
  return plugin
}

const refuse = (): never => {
  throw new Fault('overloaded', 'Later')
}
const PAGE = { url: 'https://example.com/' }

test.each<[string, TestOptions, string, unknown, object]>([
  ['a fake plugin', { fakes: { 'crm.lookup': (id) => ({ id }) } }, 'crm.lookup', 7, { value: { id: 7 } }],
  ['a fake that fails', { fakes: { 'crm.lookup': refuse } }, 'crm.lookup', 7, { fault: { code: 'overloaded' } }],
  ['a fake with no grant', { fakes: { 'crm.lookup': 1 }, grant: [] }, 'crm.lookup', 7, { fault: { code: 'denied' } }],
  [
    'a real plugin',
    { plugins: ['plugins/calculator'] },
    'calculator.evaluate',
    { expression: '6*7' },
    { value: { result: 42 } },
  ],
  ['a fake service', { fakes: { 'kv.get': 'kept' } }, 'kv.get', { key: 'a' }, { value: 'kept' }],
  [
    'a fake response',
    { fakes: { 'http.fetch': new Response('A') } },
    'http.fetch',
    PAGE,
    { value: { status: 200, body: Uint8Array.of(65) } },
  ],
  ['no network', {}, 'http.fetch', PAGE, { fault: { message: expect.stringContaining('network: true') } }],
  ["none of the machine's variables", {}, 'env.get', { name: 'PATH' }, { value: null }],
  ['files', { files: { 'docs/a/b': 'text' } }, 'fs.read', { path: 'docs/a/b', encoding: 'utf8' }, { value: 'text' }],
])('a plugin under test has %s', async (_, options, capability, input, outcome) => {
  const probe = await start(options)
  expect(await probe.call('probe.call', { capability, input })).toMatchObject(outcome)
  expect(probe.calls).toEqual([{ capability, input }])
})

test('the clock moves only when told to, or for a sleep', async () => {
  const probe = await start({ clock: new Date(0) })
  const ask = (capability: string, input?: object): Promise<unknown> => probe.call('probe.call', { capability, input })
  const ticks = async (): Promise<number> =>
    ((await probe.call('probe.seen')) as { topic?: string }[]).filter(({ topic }) => topic === 'timer.tick').length
  await ask('timer.start', { name: 'tick', ms: 60_000 })
  await probe.advance(59_999)
  expect(await ticks()).toBe(0)
  await probe.advance('3min')
  expect(await ticks()).toBe(3)
  await ask('timer.sleep', { ms: 20_001 })
  expect(await ticks()).toBe(4)
  expect(await ask('clock.now')).toMatchObject({ value: { ms: 260_000 } })
})

test("emit gives a listener's reply or its fault", async () => {
  const events = { 'ask.name': { run: 'echo' }, 'ask.more': { run: 'fail', input: { code: 'no', message: 'No more' } } }
  const probe = await start({ config: { events } })
  expect(await probe.emit('ask.name', 'Ada')).toBe('Ada')
  await expect(probe.emit('ask.more')).rejects.toMatchObject({ details: { code: 'no' } })
})

test('fuel is the same in each run, and closing leaves no files', async () => {
  const [one, two] = [await start(), await start()]
  const fuel = async (probe: TestPlugin): Promise<number> =>
    (await probe.tryCall('probe.spin', { iterations: 1000 })).usage.fuel
  expect(await fuel(one)).toBe(await fuel(two))
  await one.close()
  expect([existsSync(one.folder), existsSync(two.folder)]).toEqual([false, true])
})

test.each(['notes/a', 'docs/../../a'])('the file %s is refused', async (path) => {
  await expect(testPlugin(dir, { files: { [path]: '' } })).rejects.toThrow("none of the manifest's fs: mounts (docs)")
})

test("the manual's plugin passes the manual's tests", async () => {
  const block = (page: string, language: string): string =>
    readFileSync(join(ROOT, 'docs', page), 'utf8')
      .split(`\`\`\`${language}\n`)[1]
      .split('```')[0]
  const tally = await build({
    'manifest.yaml': block('typescript.md', 'yaml'),
    'src/index.ts': block('typescript.md', 'ts'),
    'tsconfig.json': '{ "compilerOptions": { "module": "preserve", "skipLibCheck": true }, "include": ["src"] }',
    'plugin.test.js': block('testing.md', 'ts'),
    'vitest.config.js': 'export default { test: { testTimeout: 60_000, server: { deps: { external: [/dist/] } } } }',
  })

  await expect(run('node_modules/vitest/vitest.mjs', ['run'], tally)).resolves.toBeUndefined()
})
