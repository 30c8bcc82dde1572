import { randomBytes } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { connect } from '@nats-io/transport-node'
import { describe, expect, test } from 'vitest'
import { kvSuite } from '../services/kv-suite.ts'
import { guestIn, manualClock } from '../services/plugin.ts'
import { heard, testHost } from '../support/host.ts'
import { eventually, ownNats, sharedNats } from './nodes.ts'

const newCluster = sharedNats({ max_payload: 32_768 })

async function onTwoNodes(options = {}) {
  const node = newCluster()
  const shop = async () => guestIn(await node(), 'shop', ['kv'], options, { instances: 'pool' })
  return [await shop(), await shop()]
}

describe('on JetStream', () => kvSuite(() => newCluster()(), { batches: false }))

test('what one node writes, another reads at once, whatever its size', async () => {
  const [a, b] = await onTwoNodes()
  for (const value of [1, new Uint8Array(randomBytes(3e6)), 'small again']) {
    await a('kv.set', { key: 'a.*.>', value })
    const read = await b('kv.get', { key: 'a.*.>' })
    expect(value instanceof Uint8Array ? Buffer.from(read).equals(value) : read === value).toBe(true)
  }
})

test('a batch of several keys is refused, and changes nothing', async () => {
  const [use] = await onTwoNodes()
  const operations = ['a', 'b'].map((key) => ({ op: 'set', key, value: 1 }))
  await expect(use('kv.batch', { operations })).rejects.toMatchObject({
    code: 'invalid-input',
    details: { atomic: false },
  })
  expect((await use('kv.list')).entries).toEqual([])
})

test('a batch of one key is a compare-and-set across nodes, when writes meet on their way to the replicas', async () => {
  const { servers } = await ownNats({ count: 3 })
  const shop = async ({ url }) =>
    guestIn(await testHost({ cluster: { servers: url } }), 'shop', ['kv'], {}, { instances: 'pool' })
  const nodes = [await shop(servers[0]), await shop(servers[1])]
  const increment = async (use) => {
    for (let done = false; !done; ) {
      const value = await use('kv.get', { key: 'n' })
      const operations = [
        { op: 'check', key: 'n', value },
        { op: 'set', key: 'n', value: value + 1 },
      ]
      done = await use('kv.batch', { operations })
    }
  }
  await Promise.all(Array.from({ length: 20 }, (_, n) => increment(nodes[n % 2])))
  expect(await nodes[0]('kv.get', { key: 'n' })).toBe(20)
})

test('nodes share one quota', async () => {
  const nodes = await onTwoNodes({ limits: { storage: '10KiB' } })
  const set = (n) => nodes[n % 2]('kv.set', { key: `k${n}`, value: new Uint8Array(3000) })
  await Promise.allSettled(Array.from({ length: 8 }, (_, n) => set(n)))
  expect((await nodes[0]('kv.list')).entries).toHaveLength(3)
})

test('a plugin cannot have more keys than NATS can list', async () => {
  const node = newCluster()
  const use = await guestIn(await node(), 'shop', ['kv'])
  // The count that 100,000 writes would leave, with room for one more key.
  const nats = await connect({ servers: node.options.servers })
  await nats.request(`$KV.${node.options.name}_v1_kv.size.kv.shop`, `${9e6} ${8 * 2 ** 20 - 100}`)
  await nats.close()
  await use('kv.set', { key: 'a', value: 1 })
  await expect(use('kv.set', { key: 'b', value: 1 })).rejects.toMatchObject({ code: 'too-large' })
  await use('kv.set', { key: 'a', value: 'x'.repeat(1000) })
  await use('kv.delete', { key: 'a' })
  await use('kv.set', { key: 'b', value: 1 })
})

test('old jobs make room for new ones when the storage is full', async () => {
  const clock = manualClock()
  const host = await testHost({ cluster: newCluster().options, clock })
  const use = await guestIn(host, 'works', [], { limits: { storage: 200 } })
  await use('job.complete', await use('job.defer'))
  await expect(use('job.defer')).rejects.toMatchObject({ code: 'too-large' })
  clock.advance(3 * 24 * 3600_000)
  await use('job.defer')
})

test('a job is completed on one node, and its caller is told on another', async () => {
  const node = newCluster()
  const [there, here] = [await node(), await node()]
  const works = await guestIn(there, 'works')
  const told = heard(here, 'job.completed')
  const { id } = (await here.call('works.call', { capability: 'job.defer' })).value
  await works('job.complete', { id, value: 7 })
  const done = { id, state: 'done', value: 7 }
  await eventually(() => expect(told).toMatchObject([{ payload: done }]))
  expect(await here.job(id)).toEqual(done)
})

test('writes that time out in an outage neither cool their plugin down nor undo a later write', async () => {
  const { url, servers } = await ownNats()
  const host = await testHost({ cluster: { servers: url }, supervision: { crashes: 2 } })
  const use = await guestIn(host, 'shop', ['kv'], { limits: { timeout: 300 } }, { instances: 'pool' })
  await servers[0].kill()
  for (const value of [1, 2])
    await expect(use('kv.set', { key: 'k', value })).rejects.toMatchObject({ code: 'timeout' })
  expect(use.plugin.stats().coolingDown).toBe(false)
  await servers[0].start()
  const patient = { limits: { timeout: '20s' } }
  await use('kv.set', { key: 'k', value: 3 }, patient)
  // Longer than the abandoned writes wait for an answer before they would try again.
  await sleep(2500)
  expect(await use('kv.get', { key: 'k' }, patient)).toBe(3)
})
