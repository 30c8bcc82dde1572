import { expect, test } from 'vitest'
import { serverWith } from '../services/plugin.ts'
import { probeFolder, testHost } from '../support/host.ts'
import { kill } from './nats.ts'
import { eventually, ownNats, projectFolder, serveNode, sharedNats } from './nodes.ts'

const newCluster = sharedNats()
const LEASE = { lease: '3s' }
const stateAt = (host) => host.plugin('app').stats().state

/** `app` in a process of its own, which has the lease if it needs one, and then in this one. */
async function withProcess(manifest = {}, grant = []) {
  const node = newCluster(LEASE)
  const { servers, ...cluster } = node.options
  const path = probeFolder('app', manifest)
  const first = await serveNode(projectFolder({ cluster, plugins: [{ path, grant }] }), servers)
  return { node, first }
}

test('a single plugin has one instance, whichever node is called', async () => {
  const node = newCluster()
  const hosts = await Promise.all([node(), node(), node()])
  const folder = probeFolder('app')
  await Promise.all(hosts.map((host) => host.load(folder)))
  const counts = await Promise.all([...hosts, ...hosts].map((host) => host.call('app.count')))
  expect(counts.sort()).toEqual([1, 2, 3, 4, 5, 6])
  expect(hosts.map(stateAt).sort()).toEqual(['standby', 'standby', 'started'])
})

test('a node that is held up loses its lease, and the plugin starts afresh on another', async () => {
  const { node, first } = await withProcess()
  const second = await node()
  await second.cluster.adopt()
  expect([await second.call('app.count'), await second.call('app.count'), stateAt(second)]).toEqual([1, 2, 'standby'])
  first.child.kill('SIGSTOP')
  await eventually(() => expect(stateAt(second)).not.toBe('standby'))
  expect(await second.call('app.count')).toBe(1)
  // This request is waiting when it wakes, and must not meet the old instance.
  const waiting = first.send('POST', '/call/app.count')
  first.child.kill('SIGCONT')
  expect((await waiting).body.value).toBe(2)
})

test('a single plugin stops when its lease cannot be renewed, and starts afresh when it can', async () => {
  const nats = await ownNats()
  const host = await testHost({ cluster: { servers: nats.url, ...LEASE } })
  await host.load(probeFolder('app'))
  expect(await host.call('app.count')).toBe(1)
  await nats.servers[0].kill()
  await eventually(() => expect(stateAt(host)).toBe('standby'))
  await expect(host.call('app.count', null, { limits: { timeout: 200 } })).rejects.toMatchObject({ code: 'timeout' })
  await nats.servers[0].start()
  expect(await host.call('app.count')).toBe(1)
})

test.each([
  ['read', { ok: true }, 2],
  ['write', { ok: false, fault: { code: 'unavailable', transient: false, details: { outcome: 'unknown' } } }, 1],
])('a call with effects: %s whose node dies ends as %j, after %i runs', async (effects, outcome, runs) => {
  const witness = await serverWith((_, response) => witness.seen.length > 1 && response.end())
  const manifest = { instances: 'pool', permissions: [witness.net], capabilities: [{ id: 'app.call', effects }] }
  const { node, first } = await withProcess(manifest, [witness.net])
  const visitor = await node({ visitor: true })
  const calling = visitor.tryCall('app.call', { capability: 'http.fetch', input: { url: witness.url } })
  await eventually(() => expect(witness.seen).toHaveLength(1))
  await (await node()).cluster.adopt()
  await kill(first.child)
  expect(await calling).toMatchObject(outcome)
  expect(witness.seen).toHaveLength(runs)
})

test('a plugin may depend on a single one that runs on another node, and call it as it starts', async () => {
  const node = newCluster()
  const config = { phases: { start: { run: 'call', input: { capability: 'app.count' } } } }
  const user = probeFolder('user', {
    instances: 'pool',
    depends: ['app'],
    uses: ['app.count'],
    config: { type: 'object' },
  })
  const entries = [{ path: user, grant: 'all', config, lazy: false }, { path: probeFolder('app') }]
  const hosts = [await node(), await node()]
  for (const host of hosts) expect((await host.loadAll(entries)).failures).toEqual([])
  expect([await hosts[1].call('app.count'), stateAt(hosts[1])]).toEqual([3, 'standby'])
})
