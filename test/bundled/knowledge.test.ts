import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { start } from './start.ts'

const files = {
  'knowledge/tea.md':
    '\ufeff# Tea\r\n\r\nBoil the water.\r\n\r\n# Green tea\r\n\r\nGreen leaves want cooler water.\r\n',
  'knowledge/garden/LAWN.TXT': 'Water the lawn to keep it green.',
  'knowledge/logo.png': 'green',
  'knowledge/.hidden/notes.md': 'green',
}

test('passages are ranked, and follow the folder as it changes', async () => {
  const knowledge = await start('knowledge', { files })
  const search = (query: string): Promise<unknown> => knowledge.call('knowledge.search', { query })
  expect(await search('green leaves')).toMatchObject({
    passages: [
      { path: 'tea.md', line: 5, text: '# Green tea\n\nGreen leaves want cooler water.' },
      { path: 'garden/LAWN.TXT', line: 1 },
    ],
    skipped: 0,
  })
  rmSync(join(knowledge.folder, 'knowledge/tea.md'))
  writeFileSync(join(knowledge.folder, 'knowledge/garden/LAWN.TXT'), 'Rake the leaves.')
  expect(await search('green leaves')).toMatchObject({ passages: [{ text: 'Rake the leaves.' }] })
})

test('files past maxBytes are counted', async () => {
  const knowledge = await start('knowledge', { files, config: { maxBytes: 40 } })
  expect(await knowledge.call('knowledge.search', { query: 'tea' })).toEqual({ passages: [], skipped: 1 })
})
