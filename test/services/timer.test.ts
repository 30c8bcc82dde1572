import { expect, test } from 'vitest'
import { heard, testHost } from '../support/host.ts'
import { guestIn, guestWith, manualClock } from './plugin.ts'

const eventsOf = async ({ plugin }) =>
  (await plugin.call(`${plugin.name}.seen`)).flatMap(({ kind, topic, payload }) =>
    kind === 'event' ? [[topic, payload]] : [],
  )

test('a timer reaches its own plugin alone, until it is replaced or stopped', async () => {
  const clock = manualClock()
  const use = await guestWith([], {}, { clock })
  const other = await guestIn(use.host, 'other', [], {}, { listens: ['timer.*'] })
  await use('timer.start', { name: 'tick', ms: 10, payload: 'replaced' })
  await use('timer.start', { name: 'tick', ms: 100, payload: 1 })
  await use('timer.start', { name: 'bell', ms: 150, once: true })
  await other('timer.stop', { name: 'tick' })
  clock.advance(350)
  await use('timer.stop', { name: 'tick' })
  expect(clock.timers.size).toBe(0)
  const expected = [
    ['timer.tick', 1],
    ['timer.bell', null],
    ['timer.tick', 1],
    ['timer.tick', 1],
  ]
  await expect.poll(() => eventsOf(use)).toEqual(expected)
  expect(await eventsOf(other)).toEqual([])
})

test('a sync plugin can start a timer as it starts, and stopping it ends the timer', async () => {
  const clock = manualClock()
  const host = await testHost({ clock })
  const ticks = heard(host, 'timer.*')
  const start = { run: 'call', input: { capability: 'timer.start', input: { name: 'tick', ms: 0 } } }
  const use = await guestIn(host, 'shop', [], { placement: 'sync', config: { phases: { start } } })
  clock.advance(30)
  await expect.poll(() => ticks.length).toBe(3)
  await expect(use('timer.sleep', { ms: 1 })).rejects.toMatchObject({ code: 'unavailable' })
  await use.plugin.stop()
  expect(clock.timers.size).toBe(0)
})

test("sleeping goes by the host's clock, and ends with its call", async () => {
  const clock = manualClock()
  const use = await guestWith([], {}, { clock })
  const slept = use('timer.sleep', { ms: 60_000 })
  await expect.poll(() => clock.timers.size).toBe(1)
  clock.advance(60_000)
  expect(await slept).toBeNull()
  await expect(use('timer.sleep', { ms: 1 }, { limits: { timeout: 50 } })).rejects.toMatchObject({ code: 'timeout' })
  expect(clock.timers.size).toBe(0)
})

test.each([
  ['invalid-input', { name: 'a b', ms: 1 }],
  ['invalid-input', { name: 'a', ms: -1 }],
  ['invalid-input', { name: 'a', ms: Number.NaN }],
  ['invalid-input', { name: 'a', ms: 2 ** 31 }],
  ['too-large', { name: 'a', ms: 1, payload: 'x'.repeat(20_000) }],
])('a bad timer is %s', async (code, input) => {
  await expect((await guestWith([]))('timer.start', input)).rejects.toMatchObject({ code })
})
