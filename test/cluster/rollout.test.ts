import { setImmediate as turn } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { guestIn } from '../services/plugin.ts'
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
