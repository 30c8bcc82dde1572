import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { type TestOptions, type TestPlugin, testPlugin } from 'mortise/testing'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { build, MANIFEST, removeProjects } from './project.ts'

/** Each handler has one line, so that a stack can be checked against its place here. */
const HANDLERS = {
  throws: '() => inner()',
  rejects: 'async () => { await null; inner() }',
  crashes: '() => new Promise(() => setTimeout(inner))',
  stuck: '() => new Promise(() => {})',
  map: '() => ({ list: [new Map()] })',
  cycle: '() => { const a = {}; a.a = a; return a }',
  hog: '() => { const all = []; for (;;) all.push(new Array(10000).fill(0)) }',
  recurses: '() => (function down() { return down() + 1 })()',
  count: '() => ++count',
  logs: "() => { console.warn('%s is', 'it', { a: [1, 'b'] }); Promise.reject(new Error('lost')); setInterval(inner, 9) }",
  many: "(n, ctx) => Promise.all(Array.from({ length: n }, (_, i) => ctx.call('other.double', i)))",
  aborts: "(_, ctx) => ctx.call('other.double', 1, { signal: AbortSignal.timeout(5) }).catch(({ name }) => name)",
  now: '() => [Date.now(), new Date()]',
  fetch:
    "async ([url, options]) => { const r = await fetch(url, options); return [r.status, r.headers.get('X-Seen'), await r.text()] }",
  stream:
    "async (url, ctx) => { let text = ''; for await (const chunk of (await ctx.http.stream({ url })).body) text += new TextDecoder().decode(chunk); return text }",
  service: '([name, method, ...args], ctx) => ctx[name][method](...args)',
  keys: 'async (_, ctx) => (await Array.fromAsync(ctx.kv.entries({ prefix: "k" }))).length',
}
const lineOf = (name: string): number => Object.keys(HANDLERS).indexOf(name) + 3

let dir: string

beforeAll(async () => {
  const handlers = Object.entries(HANDLERS).map(([name, code]) => `'demo.${name}': ${code},`)
  dir = await build({
    'manifest.yaml': `${MANIFEST}
capabilities: [demo.missing, ${Object.keys(HANDLERS).map((name) => `demo.${name}`)}]
uses: [other.double]
permissions: [kv, tmp, "net:127.0.0.1", "env:MODE", "context:read:plan", "context:write:plan"]`,
    'src/index.ts': `import { inner } from './inner.ts'\nlet count = 0; export default { capabilities: {\n${handlers.join('\n')}\n} }`,
    'src/inner.ts': "export function inner() {\n  throw new RangeError('too far')\n}",
  })
})

afterAll(removeProjects)

async function start(options?: TestOptions): Promise<TestPlugin> {
  const plugin = await testPlugin(dir, options)
  onTestFinished(() => plugin.close())
  return plugin
}

test.each([
  [
    'throws',
    'failed',
    `RangeError: too far\n    at inner (src/inner.ts:2)\n    at demo.throws (src/index.ts:${lineOf('throws')})`,
  ],
  ['rejects', 'failed', `src/index.ts:${lineOf('rejects')}`],
  ['crashes', 'trap', 'RangeError: too far\n    at inner (src/inner.ts:2)'],
  ['stuck', 'failed', 'a promise that nothing can settle'],
  ['map', 'failed', 'The value at /list/0 cannot leave the plugin: it is an instance of Map'],
  ['cycle', 'failed', 'a value that contains itself'],
  ['missing', 'failed', 'definePlugin has no handler'],
  ['hog', 'out-of-memory', '16 MiB'],
  ['recurses', 'trap', 'stack'],
])('a handler that is "%s" ends in %s', async (name, code, text) => {
  const plugin = await start({ clock: 'real', limits: { memory: '16MiB' } })
  await expect(plugin.call(`demo.${name}`)).rejects.toMatchObject({ code, message: expect.stringContaining(text) })
})

test("a handler's error leaves the plugin's state", async () => {
  const plugin = await start()
  await plugin.call('demo.count')
  await plugin.tryCall('demo.throws')
  expect(await plugin.call('demo.count')).toBe(2)
})

test('the console, a lost rejection and a lost interval are logged', async () => {
  const plugin = await start()
  await plugin.call('demo.logs')
  expect(plugin.logs).toMatchObject([
    { level: 'warn', message: 'it is { a: [1, "b"] }' },
    { level: 'warn', message: expect.stringContaining('ctx.timer.start') },
    {
      level: 'error',
      message: expect.stringContaining(`Error: lost\n    at demo.logs (src/index.ts:${lineOf('logs')})`),
    },
  ])
})

test('calls that are awaited together run together, however many', async () => {
  let release: () => void
  const all = new Promise<void>((resolve) => {
    release = resolve
  })
  const double = async (n: number): Promise<number> => {
    if (n === 9) release()
    await all
    return n * 2
  }
  const plugin = await start({ fakes: { 'other.double': double } })
  expect(await plugin.call('demo.many', 2000)).toEqual(Array.from({ length: 2000 }, (_, n) => n * 2))
})

test('a signal gives up on a call', async () => {
  const plugin = await start({ clock: 'real', fakes: { 'other.double': () => new Promise(() => {}) } })
  expect(await plugin.call('demo.aborts')).toBe('TimeoutError')
})

test("the time is the host's", async () => {
  const now = new Date('2031-02-03T04:05:06Z')
  expect(await (await start({ clock: now })).call('demo.now')).toEqual([now.getTime(), now])
})

test('fetch and streams reach a server', async () => {
  const server = createServer(async (request, response) => {
    response.writeHead(201, { 'x-seen': `${request.method} ${request.headers['x-mine']}` })
    response.end(`é${Buffer.concat(await request.toArray())}`)
  })
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => void server.close())
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`
  const plugin = await start({ grant: [`net:${address}`], network: true })
  const options = { method: 'put', headers: { 'X-Mine': 'yes' }, body: Uint8Array.of(33) }
  expect(await plugin.call('demo.fetch', [`http://${address}/`, options])).toEqual([201, 'PUT yes', 'é!'])
  expect(await plugin.call('demo.stream', `http://${address}/`)).toBe('é')
})

test('each method of a service fits the host', async () => {
  const plugin = await start({ env: { MODE: 'test' } })
  const steps: [call: unknown[], result: unknown][] = [
    [['kv', 'set', 'a', Uint8Array.of(1)], null],
    [['kv', 'get', 'a'], Uint8Array.of(1)],
    [['kv', 'batch', [{ op: 'check', key: 'a', value: 2 }]], false],
    [['kv', 'delete', 'a'], null],
    [['kv', 'list'], { entries: [], more: false }],
    [['fs', 'mounts'], [{ name: 'tmp', writable: true }]],
    [['fs', 'mkdir', 'tmp/d'], null],
    [['fs', 'write', 'tmp/d/a', 'one'], null],
    [['fs', 'write', 'tmp/d/a', ' two', { append: true }], null],
    [['fs', 'truncate', 'tmp/d/a', 6], null],
    [['fs', 'rename', 'tmp/d/a', 'tmp/d/b'], null],
    [['fs', 'readText', 'tmp/d/b'], 'one tw'],
    [['fs', 'read', 'tmp/d/b', { offset: 3, length: 1 }], Uint8Array.of(32)],
    [['fs', 'stat', 'tmp/d/b'], { type: 'file', size: 6, modified: expect.any(Number) }],
    [['fs', 'list', 'tmp/d'], [{ name: 'b', type: 'file' }]],
    [['fs', 'remove', 'tmp/d', { recursive: true }], null],
    [['env', 'get', 'MODE'], 'test'],
    [['env', 'list'], { MODE: 'test' }],
    [['timer', 'start', 'tick', 1000, { once: true }], null],
    [['timer', 'stop', 'tick'], null],
    [['context', 'set', 'plan', 'a'], { version: 1 }],
    [['context', 'get', 'plan'], { version: 1, value: 'a' }],
    [['context', 'history', 'plan'], [expect.objectContaining({ version: 1, writer: 'demo', value: 'a' })]],
  ]
  for (const [call, result] of steps) expect(await plugin.call('demo.service', call), String(call)).toEqual(result)

  const { id } = (await plugin.call('demo.service', ['job', 'defer'])) as { id: string }
  await plugin.call('demo.service', ['job', 'complete', id, { value: 7 }])
  expect(await plugin.call('demo.service', ['job', 'get', id])).toMatchObject({ state: 'done', value: 7 })
})

test('kv.entries reads page after page', async () => {
  const plugin = await start()
  for (const batch of [0, 1, 2]) {
    const operations = Array.from({ length: 500 }, (_, n) => ({ op: 'set', key: `k${batch}.${n}`, value: n }))
    await plugin.call('demo.service', ['kv', 'batch', operations])
  }
  expect(await plugin.call('demo.keys')).toBe(1500)
})
