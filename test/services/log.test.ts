import { expect, test } from 'vitest'
import { guestWith } from './plugin.ts'

test('an entry keeps its fields, and its message cannot command a terminal', async () => {
  const use = await guestWith([])
  await use('log.write', { level: 'warn', message: 'a\x1b[2J\rb', fields: { n: 1 } })
  await use('log.write', { message: 'x'.repeat(100_000), fields: { large: 'x'.repeat(100_000) } })
  const [first, second] = use.host.logs
  expect(first).toMatchObject({ plugin: 'shop', level: 'warn', fields: { n: 1 } })
  expect(first.message).toMatch(/^a[ -~]+b$/)
  expect(JSON.stringify(second).length).toBeLessThan(9000)
})
