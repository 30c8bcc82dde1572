import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { yamlExample } from '../project/example.ts'
import { sharedHost } from './host.ts'
import { goProject, mortise, SLOW } from './project.ts'

const host = await sharedHost()

test("the guide's plugin keeps its configuration, and its total across a swap", SLOW, async () => {
  const [, source] = readFileSync('docs/go.md', 'utf8').match(/```go\n([^`]*)```/)
  const dir = goProject({ 'manifest.yaml': yamlExample('go.md'), 'main.go': source })
  expect(mortise(['build'], dir).stderr).toContain('Built')

  const totals = []
  host.on('tally.changed', ({ payload }) => totals.push(payload))
  const plugin = await host.load(dir)
  expect(await host.call('tally.add', { amount: 60 })).toBe(60)
  await plugin.swap(dir)
  await expect(host.call('tally.add', { amount: 60 })).rejects.toMatchObject({
    message: expect.stringContaining('only 40 more'),
    details: { code: 'too-much' },
  })
  await plugin.configure({ most: 200 })
  expect(await host.call('tally.add', { amount: 60 })).toBe(120)
  await expect.poll(() => totals).toEqual([60, 120])
})
