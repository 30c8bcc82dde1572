import { expect, test } from 'vitest'
import { heard, probeFolder, ROOT, WAITING } from '../support/host.ts'
import { eventually, sharedNats } from './nodes.ts'

const newCluster = sharedNats({ max_payload: 65_536 })
const sink = (instances = 'single') => probeFolder('sink', { listens: ['order.*'], instances })
const eventsAt = async (host) => (await host.call('sink.seen')).filter(({ kind }) => kind === 'event')
const upTo = (length) => Array.from({ length }, (_, n) => n)

function deliveries(...hosts) {
  const nodes = []
  for (const [index, host] of hosts.entries()) host.onUsage(({ kind }) => kind === 'event' && nodes.push(index))
  return nodes
}

test('the listeners of every node hear an event, with its id and source, in order and at any size', async () => {
  const node = newCluster()
  const hosts = [await node(), await node()]
  await hosts[0].load(probeFolder('shop', { emits: ['shop.sold'] }))
  const [local, remote] = hosts.map((host) => heard(host, 'shop.*'))
  for (const payload of [1, 'x'.repeat(200_000), 3]) await hosts[0].call('shop.emit', { topic: 'shop.sold', payload })
  await eventually(() => expect(remote).toHaveLength(3))
  expect(remote).toEqual(local)
  expect(remote[0].source).toBe('shop')
})

test.each(['single', 'pool'])('a %s plugin on two nodes gets each event once', async (instances) => {
  const node = newCluster()
  const hosts = [await node(), await node(), await node()]
  const folder = sink(instances)
  for (const host of hosts.slice(0, 2)) await host.load(folder, { grant: 'all' })
  const handled = deliveries(...hosts)
  const observed = hosts.map((host) => heard(host, 'order.*'))
  for (const host of hosts) for (const n of upTo(5)) host.emit('order.placed', n)
  await eventually(() => expect([...observed, handled].map(({ length }) => length)).toEqual([15, 15, 15, 15]))
  await Promise.all(hosts.map((host) => host.settled()))
  expect(handled).toHaveLength(15)
})

test('a listener on another node replies to a dispatch, and hears only what it is granted', async () => {
  const node = newCluster()
  const [there, here] = [await node(), await node()]
  const config = { events: { 'order.priced': { run: 'echo' } } }
  await there.load(sink(), { grant: ['listen:order.priced'], config })
  expect(await here.dispatch('order.placed', 1)).toEqual([])
  expect(await here.dispatch('order.priced', 2)).toMatchObject([{ listener: 'sink', ok: true, value: 2 }])
})

test('durable events wait for a listener that no node is running, and keep their ids and order', async () => {
  const node = newCluster()
  const [first, emitter] = [await node(), await node()]
  await first.load(sink(), { grant: 'all', durable: true })
  await first.close()
  const sent = heard(emitter, 'order.*')
  for (const payload of [...upTo(10), 'x'.repeat(200_000)]) await emitter.emit('order.placed', payload)
  await emitter.close()

  const later = await node()
  await later.cluster.adopt()
  await eventually(async () => expect(await eventsAt(later)).toHaveLength(11))
  const got = (await eventsAt(later)).map(({ meta, payload }) => [meta.id, payload])
  expect(got).toEqual(sent.map(({ id, payload }) => [id, payload]))
})

test('a plugin on another node hears its own topics with no grant, as it does locally', async () => {
  const node = newCluster()
  const [there, here] = [await node(), await node()]
  await there.load(probeFolder('sink', { listens: ['sink.poke'] }))
  for (const host of [there, here]) expect(await host.dispatch('sink.poke')).toMatchObject([{ listener: 'sink' }])
})

test('a durable event is stored by a node on which its listener is stopped', async () => {
  const node = newCluster()
  const [there, here] = [await node(), await node()]
  const folder = sink('pool')
  for (const host of [there, here]) await host.load(folder, { grant: 'all', durable: true })
  await here.plugin('sink').stop()
  const handled = deliveries(there)
  await here.emit('order.placed', 1)
  await eventually(() => expect(handled).toHaveLength(1))
})

test('each durable event is handled by one node of its group', async () => {
  const node = newCluster()
  const hosts = [await node(), await node()]
  const folder = sink('pool')
  for (const host of hosts) await host.load(folder, { grant: 'all', durable: true })
  const handled = deliveries(...hosts)
  await Promise.all(upTo(60).map((n) => hosts[0].emit('order.placed', n)))
  await eventually(() => expect(handled).toHaveLength(60))
  await Promise.all(hosts.map((host) => host.close()))
  expect([handled.length, new Set(handled).size]).toEqual([60, 2])
})

test('a durable event that its listener fails on comes again, with the same id', async () => {
  const host = await newCluster()()
  const config = { events: { 'order.placed': { run: 'fail', input: { code: 'busy', message: 'Later' } } } }
  const plugin = await host.load(sink(), { grant: 'all', durable: true, config })
  await host.emit('order.placed', 1)
  await eventually(async () => expect((await eventsAt(host)).length).toBeGreaterThan(1))
  await plugin.configure({})
  await host.emit('order.placed', 2)
  await eventually(async () => expect((await eventsAt(host)).at(-1).payload).toBe(2))
  expect(new Set((await eventsAt(host)).map(({ meta }) => meta.id)).size).toBe(2)
})

test.each(WAITING)("a guest's emit returns once a durable event is stored, in the %s placement", async (placement) => {
  const node = newCluster()
  const [there, here] = [await node(), await node()]
  await there.load(sink(), { grant: 'all', durable: true })
  await here.load(probeFolder('shop', { emits: ['order.placed'] }), { grant: 'all', placement })
  expect(await here.call('shop.emit', { topic: 'order.placed', payload: 1 })).toEqual({ ok: true, value: null })
  await eventually(async () => expect(await eventsAt(there)).toMatchObject([{ payload: 1, meta: { source: 'shop' } }]))
})

test('the bundled audit_sink keeps its record in a cluster', async () => {
  const node = newCluster()
  const [there, here] = [await node(), await node()]
  await there.load(`${ROOT}plugins/audit_sink`, { grant: 'all', durable: true, config: { keep: 2 } })
  for (const n of upTo(3)) await here.emit('task.completed', n)
  await eventually(async () => expect(await here.call('audit_sink.query')).toMatchObject([{ data: 2 }, { data: 1 }]))
})
