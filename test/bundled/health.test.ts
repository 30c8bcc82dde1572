import { expect, test } from 'vitest'
import { start } from './start.ts'

test('a plugin whose calls keep failing is restarted, and others are left alone', async () => {
  const health = await start('health', { config: { everyMs: 1000, minCalls: 2 } })
  const starts = { broken: 0, sound: 0 }
  for (const name of ['broken', 'sound'] as const) {
    await health.host.use({
      name,
      version: '1.0.0',
      start(ctx) {
        starts[name]++
        ctx.provide(`${name}.run`, () => (name === 'sound' ? null : Promise.reject(new Error('down'))))
      },
    })
  }
  const round = async (): Promise<void> => {
    for (const name of ['broken', 'broken', 'sound', 'sound']) await health.host.tryCall(`${name}.run`)
    await health.advance(1000)
  }
  await round()
  expect(starts).toEqual({ broken: 1, sound: 1 })
  await round()
  expect(starts).toEqual({ broken: 2, sound: 1 })
  expect(health.events).toMatchObject([{ topic: 'health.restarted', payload: { plugin: 'broken' } }])
  expect(await health.call('health.check')).toEqual({ failing: [], restarted: [] })
})

test('an unhealthy plugin is restarted, unless the operator stopped it', async () => {
  const stats = ['started', 'stopped'].map((state) => ({ name: state, state, healthy: false, calls: 0, faults: 0 }))
  const health = await start('health', {
    config: { strikes: 1 },
    fakes: { 'admin.stats': stats, 'admin.restart': null },
  })
  expect(await health.call('health.check')).toEqual({ failing: ['started'], restarted: ['started'] })
})
