// Three processes on three servers, under load, while each of the six is killed in its turn.
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { serverWith } from '../services/plugin.ts'
import { probeFolder, testHost } from '../support/host.ts'
import { timed } from '../support/timed.ts'
import { kill } from './nats.ts'
import { eventually, ownNats, projectFolder, serveNode } from './nodes.ts'

const TIMEOUT_MS = 3000
/** For timers that are late on a busy machine. */
const SLACK_MS = 1000
const RECOVERY_MS = 60_000

/** Every run of a write, and every delivery, is seen by a server that is outside the cluster. */
async function startCluster() {
  const nats = await ownNats({ count: 3 })
  // Writes spend most of their time here, so that a kill finds some that are under way.
  const witness = await serverWith(({ url }, response) =>
    setTimeout(() => response.end(), url.includes('write') ? 80 : 0),
  )
  const entry = (name, manifest, options = {}) => ({
    path: probeFolder(name, { permissions: ['kv', witness.net], ...manifest }),
    grant: [witness.net, ...(manifest.listens ? ['listen:order.placed'] : [])],
    limits: { timeout: TIMEOUT_MS },
    ...options,
  })
  const listening = { durable: true, config: { events: { 'order.placed': { run: 'call' } } } }
  const cwd = projectFolder({
    cluster: { lease: '4s' },
    plugins: [
      entry('many', { instances: 'pool' }),
      entry('one', { instances: 'single' }),
      entry('sink', { instances: 'pool', listens: ['order.placed'], config: { type: 'object' } }, listening),
    ],
  })
  // Each node begins on a server of its own, and learns of the others from it.
  const startNode = (index) => serveNode(cwd, nats.servers[index].url)
  const nodes = await Promise.all([0, 1, 2].map(startNode))
  return { nats, witness, nodes, startNode, visitor: await testHost({ cluster: { servers: nats.url, visitor: true } }) }
}

/** Callers that go on until they are stopped. Each keeps the ids of what was acknowledged to it. */
function startLoad({ nodes, visitor, witness }) {
  const report = (path) => ({ capability: 'http.fetch', input: { url: `${witness.url}/${path}` } })
  const waits = []
  let count = 0
  let going = true
  const write = (send) => async (id) => {
    const calls = [report(`write/${id}`), { capability: 'kv.set', input: { key: id, value: id } }]
    const { value, ms } = await timed(async () => ({ value: await send({ calls }).catch(() => undefined) }))
    waits.push(ms)
    return value?.find?.(({ index }) => index === 1).ok
  }
  const post = (path, body) => nodes[count % 3].send('POST', path, body)
  const tries = {
    one: write((input) => visitor.call('one.parallel', input)),
    many: write((input) => visitor.call('many.parallel', input)),
    overHttp: write(async (input) => (await post('/call/many.parallel', input)).body.value),
    events: async (id) => (await post('/events/order.placed', report(`event/${id}`)).catch(() => ({}))).status === 202,
  }
  const acknowledged = { one: [], many: [], overHttp: [], events: [] }
  const loops = Object.entries(tries).map(async ([name, attempt]) => {
    while (going) {
      const id = String(count++)
      if (await attempt(id)) acknowledged[name].push(id)
      await sleep(20)
    }
  })
  const stop = () => {
    going = false
    return Promise.all(loops)
  }
  onTestFinished(stop)
  /** Resolves when every caller has got through several times more. */
  const progress = () => {
    const goals = Object.entries(acknowledged).map(([name, { length }]) => [name, length + 3])
    const behind = () => goals.filter(([name, goal]) => acknowledged[name].length < goal)
    return eventually(() => expect(behind()).toEqual([]), RECOVERY_MS)
  }
  return { acknowledged, waits, progress, stop }
}

async function keysOf(host, plugin) {
  const keys = new Set()
  for (let page = { more: true }, after = ''; page.more; after = page.entries.at(-1).key) {
    const input = { limit: 200, ...(after && { after }) }
    page = (await host.call(`${plugin}.call`, { capability: 'kv.list', input }, { limits: { timeout: '30s' } })).value
    for (const { key, value } of page.entries) if (key === value) keys.add(key)
  }
  return keys
}

test('killing any one process or server loses no write and no event, repeats no write, and leaves no caller waiting', async () => {
  const cluster = await startCluster()
  const { nats, nodes, witness, visitor } = cluster
  const { acknowledged, waits, progress, stop } = startLoad(cluster)
  await progress()
  const replace = async (index) => {
    await kill(nodes[index].child)
    const [node] = await Promise.all([cluster.startNode((index + 1) % 3), progress()])
    nodes[index] = node
  }
  for (const [index, server] of nats.servers.entries()) {
    await server.kill()
    await progress()
    // Each is mostly waiting, so a process is killed while the server catches up.
    await Promise.all([server.start(), replace(index)])
  }
  await progress()
  await stop()

  const seen = (kind) => witness.seen.flatMap(({ url }) => (url.startsWith(`/${kind}/`) ? url.split('/')[2] : []))
  const missing = (ids, present) => ids.filter((id) => !present.has(id))
  await eventually(() => expect(missing(acknowledged.events, new Set(seen('event')))).toEqual([]), RECOVERY_MS)
  expect(missing(acknowledged.one, await keysOf(visitor, 'one'))).toEqual([])
  expect(missing([...acknowledged.many, ...acknowledged.overHttp], await keysOf(visitor, 'many'))).toEqual([])
  const runs = seen('write')
  expect(runs.length).toBeGreaterThan(60)
  expect(runs.filter((id, index) => runs.indexOf(id) !== index)).toEqual([])
  expect(Math.max(...waits)).toBeLessThan(TIMEOUT_MS + SLACK_MS)
  expect(nodes.map(({ child }) => child.exitCode)).toEqual([null, null, null])
}, 300_000)
