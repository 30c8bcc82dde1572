import { readdirSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { judge } from '../../host/services/kv/store.ts'
import { PLACEMENTS, tempFolder, testHost } from '../support/host.ts'
import { kvSuite } from './kv-suite.ts'
import { guestWith } from './plugin.ts'

/** The least that a store has to be. */
function waitingStore() {
  const spaces = new Map()
  const open = (name) => spaces.get(name) ?? spaces.set(name, { size: 0, values: new Map() }).get(name)
  const order = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b))
  return {
    waits: true,
    get: async (space, key) => open(space).values.get(key),
    size: async (space) => open(space).size,
    clear: async (space) => void spaces.delete(space),
    async scan(space, start, visit) {
      const entries = [...open(space).values].filter(([key]) => order(key, start) >= 0)
      entries.sort(([a], [b]) => order(a, b)).every(([key, value]) => visit(key, value))
    },
    async commit(name, commit) {
      const space = open(name)
      const size = judge(commit, space.size, (key) => space.values.get(key))
      if (typeof size === 'string') return size
      for (const [key, value] of commit.writes) value ? space.values.set(key, value) : space.values.delete(key)
      space.size = size
      return 'applied'
    },
  }
}

describe('on lmdb', () => kvSuite(() => testHost()))
describe('on a store that waits', () => kvSuite(() => testHost({ store: waitingStore() })))

test.each(PLACEMENTS)('keys outlast the host, in the %s placement', async (placement) => {
  const dataDir = tempFolder()
  const first = await guestWith(['kv'], { placement }, { dataDir })
  expect([await first('kv.get', { key: 'k' }), readdirSync(dataDir)]).toEqual([null, []])
  await first('kv.set', { key: 'k', value: 1 })
  await first.host.close()
  expect(statSync(join(dataDir, 'store-1.mdb')).mode & 0o077).toBe(0)
  expect(await (await guestWith(['kv'], { placement }, { dataDir }))('kv.get', { key: 'k' })).toBe(1)
})

test('a plugin that cannot wait is refused by a store that does', async () => {
  const use = await guestWith(['kv'], { placement: 'sync' }, { store: waitingStore() })
  await expect(use('kv.set', { key: 'k', value: 1 })).rejects.toMatchObject({ code: 'unavailable' })
})

test('a damaged store fails the plugins that need it, and no other', async () => {
  const dataDir = tempFolder()
  writeFileSync(join(dataDir, 'store-1.mdb'), 'not a store')
  await expect(guestWith(['kv'], {}, { dataDir })).rejects.toThrow('store-1.mdb is damaged')
  expect(await (await guestWith([], {}, { dataDir }))('random.bytes', { length: 1 })).toHaveLength(1)
})
