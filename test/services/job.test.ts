import { expect, test } from 'vitest'
import { heard, tempFolder, testHost } from '../support/host.ts'
import { guestIn, manualClock } from './plugin.ts'

const DAY = 24 * 3600_000

/** `shop` calls `works`, which puts the work off. `other` listens for whatever it may. */
async function three(options = {}) {
  const host = await testHost(options)
  const works = await guestIn(host, 'works', [], { placement: 'sync' })
  const shop = await guestIn(host, 'shop', [], {}, { uses: ['works.call'] })
  const other = await guestIn(host, 'other', [], {}, { listens: ['job.*'] })
  const defer = async (input?) => (await shop('works.call', { capability: 'job.defer', input })).value.id
  const told = async (name) => (await host.call(`${name}.seen`)).flatMap(({ payload }) => payload ?? [])
  return { host, works, shop, other, defer, told }
}

test('only its owner ends a job, once, and only its caller is told', async () => {
  const { host, works, shop, other, defer, told } = await three()
  const id = await defer()
  expect(await shop('job.get', { id })).toEqual({ id, state: 'pending' })
  const refused = [other('job.get', { id }), host.job(id), shop('job.complete', { id }), shop('job.get', { id: 'x' })]
  expect((await Promise.allSettled(refused)).map(({ reason }) => reason?.code)).toEqual(Array(4).fill('not-found'))
  await works('job.complete', { id, value: 7 })
  await expect(works('job.complete', { id, value: 8 })).rejects.toMatchObject({ details: { code: 'conflict' } })
  const done = { id, state: 'done', value: 7 }
  expect(await shop('job.get', { id })).toEqual(done)
  await expect.poll(() => told('shop')).toEqual([done])
  expect([await told('other'), await told('works')]).toEqual([[], []])
})

test('the embedder polls and hears of its own jobs, and no plugin does', async () => {
  const { host, works, told } = await three()
  const events = heard(host, 'job.completed')
  const { id } = await works('job.defer')
  await works('job.complete', { id, error: { code: 'broken' } })
  const failed = { id, state: 'failed', error: { code: 'broken' } }
  expect(await host.job(id)).toEqual(failed)
  await expect.poll(() => events.map(({ payload }) => payload)).toEqual([failed])
  expect(await told('other')).toEqual([])
})

test('a job outlasts the host, and still expires', async () => {
  const options = { dataDir: tempFolder(), clock: manualClock() }
  const before = await three(options)
  const [id, late] = [await before.defer(), await before.defer({ ttl: 1000 })]
  await before.host.close()
  expect(options.clock.timers.size).toBe(0)
  const { works, shop, told } = await three(options)
  options.clock.advance(1000)
  await works('job.complete', { id, value: 1 })
  await expect(works('job.complete', { id: late })).rejects.toMatchObject({ details: { code: 'conflict' } })
  expect(await shop('job.get', { id: late })).toMatchObject({ state: 'failed', error: { code: 'expired' } })
  await expect.poll(() => told('shop')).toEqual([{ id, state: 'done', value: 1 }])
})

test('a caller is told when its job expires, and a day later the job is gone', async () => {
  const clock = manualClock()
  const { shop, defer, told } = await three({ clock })
  const id = await defer({ ttl: 1000 })
  clock.advance(1000)
  await expect.poll(() => told('shop')).toMatchObject([{ id, state: 'failed', error: { code: 'expired' } }])
  expect(await shop('job.get', { id })).toMatchObject({ state: 'failed', error: { code: 'expired' } })
  clock.advance(DAY)
  await expect(shop('job.get', { id })).rejects.toMatchObject({ code: 'not-found' })
})

test('jobs count against storage until they are gone, and expire with an event when it is full', async () => {
  const clock = manualClock()
  const use = await guestIn(await testHost({ clock }), 'works', [], { limits: { storage: 1000 } })
  const events = heard(use.host, 'job.completed')
  const tally = await use.plugin.call('works.repeat', { capability: 'job.defer', times: 20 })
  expect(tally.last.fault).toMatchObject({ code: 'too-large', details: { limit: 'storage' } })
  clock.advance(DAY)
  await use.host.settled()
  expect(events.map(({ payload }) => payload.error.code)).toEqual(Array(20 - tally.faults).fill('expired'))
  clock.advance(DAY)
  expect(await use('job.defer')).toEqual({ id: expect.any(String) })
})
