import { expect, test } from 'vitest'
import { start } from './start.ts'

test('finished tasks and errors are stored, and can be queried', async () => {
  const sink = await start('audit_sink', { clock: new Date(0) })
  await sink.emit('task.completed', { task: 1 })
  await sink.advance(1000)
  await sink.emit('agent.error', { message: 'no key' })
  await sink.emit('agent.step.started')
  expect(await sink.call('audit_sink.record', { event: 'deployed' })).toEqual({ id: 3 })

  const ids = async (query?: object): Promise<number[]> =>
    ((await sink.call('audit_sink.query', query)) as { id: number }[]).map(({ id }) => id)
  expect(await ids()).toEqual([3, 2, 1])
  expect(await ids({ since: 1000 })).toEqual([3, 2])
  expect(await ids({ before: 3, limit: 1 })).toEqual([2])
  expect(await sink.call('audit_sink.query', { event: 'task.completed' })).toMatchObject([
    { at: 0, source: 'host', data: { task: 1 } },
  ])
  expect(sink.events).toHaveLength(3)
})

test('only the newest are kept', async () => {
  const sink = await start('audit_sink', { config: { keep: 2 } })
  for (const event of 'abcd') await sink.call('audit_sink.record', { event })
  expect(await sink.call('audit_sink.count')).toBe(2)
  expect(await sink.call('audit_sink.query')).toMatchObject([{ event: 'd' }, { event: 'c' }])
})
