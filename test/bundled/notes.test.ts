import { expect, test } from 'vitest'
import { start } from './start.ts'

test('notes are saved, found and deleted', async () => {
  const notes = await start('notes', { clock: new Date(5000) })
  expect(await notes.call('notes.save', { title: 'Trip', text: 'Paris' })).toEqual({ created: true })
  expect(await notes.call('notes.save', { title: 'Trip', text: 'Rome in May' })).toEqual({ created: false })
  await notes.call('notes.save', { title: 'Books', text: 'Rome, a history' })

  const trip = { title: 'Trip', text: 'Rome in May', saved: 5000 }
  expect(await notes.call('notes.get', { title: 'Trip' })).toEqual(trip)
  expect(await notes.call('notes.list')).toEqual(['Books', 'Trip'])
  expect(await notes.call('notes.search', { query: ' ROME trip' })).toEqual([trip])
  expect(await notes.call('notes.search', { query: 'rome', limit: 1 })).toHaveLength(1)

  await notes.call('notes.delete', { title: 'Trip' })
  await expect(notes.call('notes.get', { title: 'Trip' })).rejects.toMatchObject({ details: { code: 'no-such-note' } })
  expect(notes.events.at(-1)).toMatchObject({ topic: 'notes.deleted', payload: { title: 'Trip' } })
})
