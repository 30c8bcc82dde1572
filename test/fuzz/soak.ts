// Mixed load on one host, with crashes, swaps and cancellations. Every answer is known beforehand and is checked.
// Usage: node --expose-gc test/fuzz/soak.ts [SECONDS]
import assert from 'node:assert/strict'
import { randomBytes, randomInt } from 'node:crypto'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { createHost, type LoadOptions, type Placement, type Plugin } from 'mortise'

const SECONDS = Number(process.argv[2] ?? 1800)
const SAMPLES = 60
const MiB = 2 ** 20
/** How much the last quarter of the run may hold beyond the second. The first is for warming up. */
const MAX_GROWTH = { heap: 4 * MiB, buffers: 16 * MiB, resident: 96 * MiB }
const ACTIONS = 'echo count call emit panic spin hog'.split(' ')
const WAITING: Placement[] = 'Suspending' in WebAssembly ? ['inline', 'worker'] : ['worker']

const root = mkdtempSync(join(tmpdir(), 'mortise-soak-'))
const server = createServer((request, response) => response.end(request.url)).listen(0, '127.0.0.1')
await once(server, 'listening')
const origin = `127.0.0.1:${(server.address() as AddressInfo).port}`
const host = await createHost({ dataDir: join(root, 'data'), supervision: { backoff: 1, coolDown: 1 }, onLog() {} })

let folders = 0
function probe(name: string, language: string, fields: object = {}): string {
  const folder = join(root, String(folders++))
  const capabilities = ACTIONS.map((action) => `${name}.${action}`)
  const manifest = { name, version: '1.0.0', entrypoint: 'plugin.wasm', capabilities, ...fields }
  mkdirSync(folder)
  writeFileSync(join(folder, 'manifest.json'), JSON.stringify(manifest))
  const binary = fileURLToPath(new URL(`../plugins/probe-${language}/plugin.wasm`, import.meta.url))
  symlinkSync(binary, join(folder, 'plugin.wasm'))
  return folder
}

const load = (folder: string, options: LoadOptions): Promise<Plugin> => host.load(folder, { grant: 'all', ...options })
const pick = <T>(items: T[]): T => items[randomInt(items.length)]
const text = (): string => randomBytes(randomInt(2000)).toString('hex')
const faultOf = async (...call: Parameters<typeof host.tryCall>): Promise<string | undefined> => {
  const outcome = await host.tryCall(...call)
  return outcome.ok ? undefined : outcome.fault.code
}

async function echoes(name: string): Promise<void> {
  const value = { text: text(), list: [randomInt(1e9), null] }
  assert.deepEqual(await host.call(`${name}.echo`, value), value)
}

/** Each runs again and again beside all the others, with this many milliseconds in between. */
const lanes: [kind: string, pause: number, step: () => Promise<unknown>][] = []

for (const placement of [...WAITING, 'sync'] as Placement[]) {
  const [counter, fresh, crasher] = ['counter', 'fresh', 'crasher'].map((role) => `${role}_${placement}`)
  const versions = ['rust', 'go', 'ts'].map((language) => probe(counter, language))
  const plugin = await load(versions[0], { placement })
  let count = 0
  lanes.push(['counts', 10, async () => assert.equal(await host.call(`${counter}.count`), ++count)])
  lanes.push(['echoes', 10, () => echoes(counter)])
  // A sync plugin refuses calls while it is swapped, where the others let them wait.
  if (placement !== 'sync') lanes.push(['swaps', 1000, () => plugin.swap(pick(versions))])

  await load(probe(fresh, 'ts', { instances: 'per-call' }), { placement })
  lanes.push(['resets', 20, async () => assert.equal(await host.call(`${fresh}.count`), 1)])

  await load(probe(crasher, 'rust'), { placement, limits: { fuel: 1e7, memory: '8MiB' } })
  lanes.push([
    'crashes',
    100,
    async () => {
      const [action, input, code] = pick<[string, unknown, string]>([
        ['panic', null, 'trap'],
        ['spin', {}, 'out-of-fuel'],
        ['hog', { bytes: 32 * MiB }, 'out-of-memory'],
      ])
      assert.equal(await faultOf(`${crasher}.${action}`, input), code)
      assert.equal(await host.call(`${crasher}.count`), 1)
    },
  ])
}

for (const placement of WAITING) {
  const [pool, client, tenant] = ['pool', 'client', 'tenant'].map((role) => `${role}_${placement}`)
  await load(probe(pool, 'rust', { instances: 'pool' }), { placement, limits: { fuel: 'none' } })
  lanes.push(['echoes', 10, () => echoes(pool)])
  lanes.push([
    'cancellations',
    200,
    async () =>
      assert.equal(await faultOf(`${pool}.spin`, {}, { signal: AbortSignal.timeout(randomInt(5)) }), 'cancelled'),
  ])

  const needs = { permissions: ['kv', 'tmp', `net:${origin}`], uses: [`${pool}.echo`], emits: [`${client}.said`] }
  await load(probe(client, 'go', needs), { placement })
  const through = async (capability: string, input: unknown): Promise<unknown> => {
    const { value, fault } = (await host.call(`${client}.call`, { capability, input })) as Record<string, unknown>
    assert.equal(fault, undefined)
    return value
  }
  let heard: unknown
  host.on(`${client}.said`, ({ payload }) => {
    heard = payload
  })
  lanes.push([
    'rounds of services',
    100,
    async () => {
      const [key, value] = [`key${randomInt(100)}`, text()]
      await through('kv.set', { key, value })
      assert.equal(await through('kv.get', { key }), value)
      await through('fs.write', { path: `tmp/${key}`, data: value })
      assert.equal(await through('fs.read', { path: `tmp/${key}`, encoding: 'utf8' }), value)
      const { body } = (await through('http.fetch', { url: `http://${origin}/${value}` })) as { body: Uint8Array }
      assert.equal(Buffer.from(body).toString(), `/${value}`)
      assert.equal(await through(`${pool}.echo`, value), value)
      await host.call(`${client}.emit`, { topic: `${client}.said`, payload: value })
      await host.settled()
      assert.equal(heard, value)
    },
  ])

  const folder = probe(tenant, 'rust')
  lanes.push([
    'loads',
    300,
    async () => {
      const plugin = await load(folder, { placement, as: `${tenant}_${randomInt(1e9)}` })
      assert.equal(await plugin.call(`${tenant}.count`), 1)
      await plugin.unload({ purge: true })
    },
  ])
}

const done: Record<string, number> = {}
let wrong = 0
let running = true
const working = lanes.map(async ([kind, pause, step]) => {
  while (running) {
    await step().catch((error) => {
      if (++wrong <= 20) console.error(`Wrong, among the ${kind}:`, error)
    })
    done[kind] = (done[kind] ?? 0) + 1
    await sleep(pause)
  }
})

const samples: (typeof MAX_GROWTH)[] = []
const inMiB = (bytes: number): string => `${(bytes / MiB).toFixed(1)} MiB`
for (const start = Date.now(); samples.length < SAMPLES; ) {
  await sleep(Math.max(0, start + ((samples.length + 1) * SECONDS * 1000) / SAMPLES - Date.now()))
  globalThis.gc?.()
  const { heapUsed, external, rss } = process.memoryUsage()
  samples.push({ heap: heapUsed, buffers: external, resident: rss })
  const seconds = Math.round((Date.now() - start) / 1000)
  console.error(`${seconds} s: heap ${inMiB(heapUsed)}, buffers ${inMiB(external)}, resident ${inMiB(rss)}`)
}
running = false
await Promise.all(working)
await host.close()
server.close()
rmSync(root, { recursive: true })

for (const [kind, count] of Object.entries(done)) console.log(`${count} ${kind}`)
console.log(`${wrong} wrong answers`)
if (wrong > 0) process.exitCode = 1
for (const [what, most] of Object.entries(MAX_GROWTH) as [keyof typeof MAX_GROWTH, number][]) {
  const [second, last] = [1, 3].map((quarter) => {
    const sizes = samples.slice((quarter * SAMPLES) / 4, ((quarter + 1) * SAMPLES) / 4).map((sample) => sample[what])
    return sizes.sort((a, b) => a - b)[sizes.length >> 1]
  })
  const verdict = last - second > most ? 'grew' : 'flat'
  console.log(`${what}: ${verdict}, ${inMiB(second)} in the second quarter and ${inMiB(last)} in the last`)
  if (verdict === 'grew') process.exitCode = 1
}
