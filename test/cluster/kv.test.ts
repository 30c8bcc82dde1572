import { randomBytes } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { kvSuite } from '../services/kv-suite.ts'
import { guestIn } from '../services/plugin.ts'
import { sharedNats } from './nodes.ts'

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

test('a batch of one key is a compare-and-set across nodes', async () => {
  const nodes = await onTwoNodes()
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
