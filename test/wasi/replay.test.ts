import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { replayTest } from 'mortise/testing'
import { expect, test } from 'vitest'
import { linesOf, recorded } from '../journal/recorded.ts'
import { PLACEMENTS, WAITING } from '../support/host.ts'
import { wasiFolder } from './guests.ts'

const run = (host, ...commands) =>
  host.tryCall(
    'wasi.run',
    commands.map((command) => command.split(' ')),
  )

test.each(WAITING)(
  'what WASI did in the %s placement replays in every other',
  { timeout: 60_000 },
  async (placement) => {
    const file = await recorded(async (host) => {
      await host.load(wasiFolder('go', { permissions: ['data'] }), { placement })
      await run(host, 'write /data/a hello', 'list /data', 'read /data/none', 'now', 'random', 'sleep - 5', 'stdout x')
      await run(host, 'panic the-end')
    })
    for (const placement of PLACEMENTS) {
      const { fuel } = await replayTest(file, { placement })
      expect(fuel.replayed).toBe(fuel.recorded)
    }
  },
)

test('a later part of a journal starts with the files that were open', { timeout: 60_000 }, async () => {
  async function work(host) {
    await host.load(wasiFolder('go', { permissions: ['data'] }))
    await run(host, `write /data/a ${'abc'.repeat(10)}`, 'keep /data/a')
    for (let times = 0; times < 12; times++) await run(host, 'next')
  }
  const folder = join(await recorded(work, { record: { segment: 6000 } }), '../run.files')
  const parts = readdirSync(folder)
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => join(folder, name))
  const last = parts.sort().findLast((part) => linesOf(part).some(({ name }) => name === 'fs.read'))
  expect(await replayTest(last)).toMatchObject({
    notes: [],
    replayed: linesOf(last).filter(({ type }) => type === 'exit').length,
  })
})
