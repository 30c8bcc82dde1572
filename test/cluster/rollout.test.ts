import { setImmediate as turn } from 'node:timers/promises'
import { connect } from '@nats-io/transport-node'
import { expect, onTestFinished, test, vi } from 'vitest'
import { guestIn, serverWith } from '../services/plugin.ts'
import { probeFolder, tempFolder } from '../support/host.ts'
import { eventually, sharedNats } from './nodes.ts'

const newCluster = sharedNats()
const versionsOf = (hosts) => hosts.map((host) => host.plugin('app').manifest.version)

async function adopting(node, count) {
  const hosts = await Promise.all(Array.from({ length: count }, () => node()))
  for (const host of hosts) await host.cluster.adopt()
  return hosts
}

/** Calls from each host without a pause, for as long as `work` takes. Gives the faults. */
async function underLoad(hosts, work) {
  const faults = []
  let going = true
  const loops = hosts.map(async (host) => {
    do {
      await host.call('app.echo', 1).catch((fault) => faults.push(fault))
      await turn()
    } while (going)
  })
  await work().finally(() => {
    going = false
  })
  await Promise.all(loops)
  return faults
}

test.each(['single', 'pool', 'per-call'])(
  'a %s plugin is added and upgraded with no failed call',
  async (instances) => {
    const node = newCluster()
    const [hosts, visitor] = [await adopting(node, 3), await node({ visitor: true })]
    await hosts[0].load(probeFolder('app', { instances }))
    expect(versionsOf(hosts)).toEqual(['1.0.0', '1.0.0', '1.0.0'])
    await eventually(() => visitor.describe('app.echo'))
    const faults = await underLoad([...hosts, visitor], async () => {
      await hosts[1].plugin('app').swap(probeFolder('app', { instances, version: '2.0.0' }))
      await hosts[2].plugin('app').configure({})
      await hosts[0].load(probeFolder('other', { instances }))
    })
    expect([faults, versionsOf(hosts)]).toEqual([[], ['2.0.0', '2.0.0', '2.0.0']])
  },
)

test.each(['single', 'pool'])('a node with a %s plugin leaves with no failed call', async (instances) => {
  const node = newCluster()
  const [first, second] = await adopting(node, 2)
  await first.load(probeFolder('app', { instances }))
  expect(await underLoad([second, await node({ visitor: true })], () => first.close())).toEqual([])
})

test('configuration reaches every node, and a restart with the same files does not undo it', async () => {
  const node = newCluster()
  const folder = probeFolder('app', { instances: 'pool', config: { type: 'object' } })
  const start = async () => (await node()).load(folder, { config: { colour: 'red' } })
  const [a, b] = [await start(), await start()]
  await a.configure({ colour: 'blue' })
  for (const plugin of [b, await start()]) expect(await plugin.call('app.config')).toEqual({ colour: 'blue' })
})

test('a node that starts with newer files upgrades the others, and unloading removes from all', async () => {
  const node = newCluster()
  const [old, recent] = [await node(), await node()]
  await old.load(probeFolder('app'))
  expect(await old.call('app.count')).toBe(1)
  const plugin = await recent.load(probeFolder('app', { version: '1.1.0' }))
  expect([versionsOf([old]), await recent.call('app.count')]).toEqual([['1.1.0'], 2])
  await plugin.unload()
  expect(old.plugins()).toEqual([])
  await expect(old.call('app.echo')).rejects.toMatchObject({ code: 'not-found' })
})

test.each([
  ['a lower version', '1.1.0'],
  ['a build that has been replaced', '1.0.0'],
])('a node that starts with %s follows the cluster, until it is swapped back', async (_, version) => {
  const node = newCluster()
  const [first, late] = [await node(), await node()]
  const old = probeFolder('app', { instances: 'pool', description: 'old' })
  await first.load(old)
  await (await node()).load(probeFolder('app', { instances: 'pool', description: 'new', version }))
  const plugin = await late.load(old)
  const builds = () => [first, late].map((host) => host.plugin('app').manifest.description)
  expect(builds()).toEqual(['new', 'new'])
  expect(late.logs).toMatchObject([{ plugin: 'app', message: expect.stringContaining("older than the cluster's") }])
  await plugin.swap(old)
  expect(builds()).toEqual(['old', 'old'])
})

test('a plugin that its project no longer lists goes with the last node that loaded it', async () => {
  const node = newCluster({ lease: '2s' })
  const start = async (file, ...plugins) => {
    const host = await node()
    for (const name of plugins) await host.load(probeFolder(name, { instances: 'pool' }))
    await host.cluster.adopt({ file, plugins })
    return host
  }
  const namesAt = (host) => host.plugins().map(({ name }) => name)
  await (await start('/another/mortise.yaml', 'theirs')).close()
  const [old, recent] = [await start('/mortise.yaml', 'kept', 'gone'), await start('/mortise.yaml', 'kept')]
  await old.load(probeFolder('uploaded', { instances: 'pool' }))
  expect(namesAt(recent)).toEqual(['kept', 'theirs', 'gone', 'uploaded'])
  await old.close()
  await eventually(() => expect(namesAt(recent)).toEqual(['kept', 'theirs', 'uploaded']))
})

test.each([
  ['pool', 0],
  ['single', 0],
  ['single', 1],
])('an upgrade of a %s plugin that cannot start, on node %i, fails and changes nothing', async (instances, at) => {
  const hosts = await adopting(newCluster(), 2)
  await hosts[0].load(probeFolder('app', { instances }))
  const config = { phases: { start: { run: 'fail', input: { code: 'no', message: 'No start' } } } }
  const broken = probeFolder('app', { instances, version: '2.0.0', config: { type: 'object' } })
  await expect(hosts[at].plugin('app').swap(broken, { config })).rejects.toThrow('No start')
  await eventually(() => expect(versionsOf(hosts)).toEqual(['1.0.0', '1.0.0']))
  expect(await hosts[1].call('app.echo', 1)).toBe(1)
})

test('a node that starts with files that cannot start spoils nothing', async () => {
  const node = newCluster()
  const [old, recent] = [await node(), await node()]
  await old.load(probeFolder('app', { instances: 'pool' }))
  const path = probeFolder('app', { instances: 'pool', version: '2.0.0', config: { type: 'object' } })
  const { failures } = await recent.loadAll([{ path, config: { phases: { start: { run: 'panic' } } } }])
  expect([failures.length, old.cluster.plugins()]).toEqual([1, [{ name: 'app', version: '1.0.0' }]])
})

test('data belongs to its node, and a plugin with a mount stays where it was loaded', async () => {
  const [a, b] = await adopting(newCluster(), 2)
  const use = await guestIn(a, 'app', ['data'], {}, { instances: 'pool' })
  await use('fs.write', { path: 'data/f', data: 'a' })
  const read = { capability: 'fs.read', input: { path: 'data/f' } }
  expect([(await a.call('app.call', read)).ok, (await b.call('app.call', read)).ok]).toEqual([true, false])

  await guestIn(a, 'files', ['fs:read:docs'], { mounts: { docs: tempFolder() } }, { instances: 'pool' })
  expect([b.plugins().map(({ name }) => name), await b.call('files.echo', 1)]).toEqual([['app'], 1])
})

test("a purge erases a tenant's files on every node, and its keys and waiting events", async () => {
  const node = newCluster()
  const [a, b] = await adopting(node, 2)
  const manifest = { instances: 'pool', listens: ['order.placed'] }
  const load = () => guestIn(a, 'app', ['data', 'kv'], { durable: true }, manifest)
  const useAtB = (capability, input) => b.call('app.call', { capability, input })
  const use = await load()
  await useAtB('fs.write', { path: 'data/f', data: 'private' })
  await use('kv.set', { key: 'k', value: 1 })
  await (await guestIn(await node({ visitor: true }), 'app', ['kv'], {}, manifest)).plugin.unload({ purge: true })
  expect(await use('kv.get', { key: 'k' })).toBe(1)
  for (const host of [a, b]) await host.plugin('app').stop()
  await a.emit('order.placed', 'private')
  await use.plugin.unload({ purge: true })

  const deliveries = []
  for (const host of [a, b]) host.onUsage((entry) => entry.kind === 'event' && deliveries.push(entry))
  await load()
  expect((await useAtB('fs.read', { path: 'data/f' })).fault.details.code).toBe('ENOENT')
  expect((await useAtB('kv.get', { key: 'k' })).value).toBe(null)
  const { servers, name } = node.options
  const nats = await connect({ servers })
  const { state } = (await nats.request(`$JS.API.STREAM.INFO.${name}_v1_events`)).json()
  await nats.close()
  expect([state.last_seq, state.messages, deliveries]).toEqual([1, 0, []])
})

test('a tenant that is given a secret leaves the nodes that lack it', async () => {
  vi.stubEnv('API_KEY', "the operator's")
  onTestFinished(() => void vi.unstubAllEnvs())
  const api = await serverWith((_, response) => response.end())
  const [a, b] = await adopting(newCluster(), 2)
  const folder = probeFolder('app', { instances: 'pool', permissions: [api.net, 'secret:API_KEY'] })
  await a.load(folder, { as: 'customer_42', grant: [api.net] })
  const input = { url: api.url, headers: { 'x-key': '{{secret:API_KEY}}' } }
  const fetchAt = (host, options?) => host.call('customer_42/app.call', { capability: 'http.fetch', input }, options)
  expect((await fetchAt(b)).fault.code).toBe('denied')
  await a.plugin('customer_42').swap(folder, { grant: 'all', secrets: { API_KEY: 'theirs' } })
  await fetchAt(b)
  await fetchAt(b, { secrets: { API_KEY: "the caller's" } })
  expect(api.seen.map(({ headers }) => headers['x-key'])).toEqual(['theirs', "the caller's"])
  await expect(b.call('app.echo')).rejects.toMatchObject({ code: 'not-found' })
})
