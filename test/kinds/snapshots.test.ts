// Replay, the later parts of a journal, and per-call instances all rest on the state that a driver can save.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { replayTest } from 'mortise/testing'
import { describe, expect, test } from 'vitest'
import { linesOf, recorded } from '../journal/recorded.ts'
import { serving } from '../sharing/servers.ts'
import { PLACEMENTS, pluginFolder, testHost } from '../support/host.ts'
import { IMPORTS, peer, textOf } from './guests.ts'
import { SAMPLES } from './samples.ts'

const EXTISM = {
  uses: ['user.shout', 'math.scale'],
  id: 'peer.append',
  step: async (plugin) => textOf(await plugin.call('peer.append', 'x')).length,
  async more(plugin, origin) {
    expect(textOf(await plugin.call('fetch', origin))).toBe('200 none pong')
    await plugin.call('custom', 'hi')
    await plugin.tryCall('fail', 'No')
  },
}
const WIT = {
  uses: ['mirror.reflect', 'mirror.lookup'],
  id: 'peer.count',
  step: (plugin) => plugin.call('peer.count', {}),
  async more(plugin) {
    await plugin.call('relay', { value: SAMPLES[0] })
    await plugin.call('look', { key: 'none' })
  },
}

describe.each([
  ['extism-rust', EXTISM],
  ['extism-go', EXTISM],
  ['wit-rust', WIT],
  ['wit-js', WIT],
])('%s', { timeout: 120_000 }, (name, { uses, id, step, more }) => {
  async function load(host, source, grant = []) {
    await host.use(IMPORTS)
    return host.load(source, { grant: [...uses.map((used) => `use:${used}`), ...grant] })
  }

  test('a run replays in every placement, with no network and no imports', async () => {
    let requests = 0
    const origin = await serving((_, response) => response.end('pong', () => requests++))
    const file = await recorded(async (host) => {
      const plugin = await load(host, peer(name), [`net:${new URL(origin).host}`])
      await step(plugin)
      await more(plugin, origin)
      await plugin.tryCall(id, undefined, { limits: { fuel: 10 } })
    })
    for (const placement of PLACEMENTS) {
      const { fuel } = await replayTest(file, { placement })
      expect([fuel.replayed, fuel.recorded > 0]).toEqual([fuel.recorded, true])
    }
    expect(requests).toBeLessThanOrEqual(1)
  })

  test('a later part of a journal replays by itself', async () => {
    async function work(host) {
      const plugin = await load(host, peer(name))
      for (let count = 1; count <= 30; count++) expect(await step(plugin)).toBe(count)
    }
    const folder = join(await recorded(work, { record: { segment: 6000 } }), '../run.files')
    const parts = readdirSync(folder).filter((file) => file.endsWith('.jsonl'))
    const calling = parts
      .sort()
      .map((file) => join(folder, file))
      .filter((part) => linesOf(part).some((line) => line.name === id))
    expect(calling.length).toBeGreaterThan(1)
    const replayed = linesOf(calling.at(-1)).filter(({ type }) => type === 'exit').length
    expect(await replayTest(calling.at(-1))).toMatchObject({ notes: [], replayed })
  })

  test('per-call starts every call afresh, without a new instance', async () => {
    const host = await testHost()
    const plugin = await load(
      host,
      pluginFolder({ name: 'peer', capabilities: [id], uses, instances: 'per-call' }, peer(name)),
    )
    const kinds = []
    host.onUsage(({ plugin, kind }) => plugin === 'peer' && kinds.push(kind))
    expect([await step(plugin), await step(plugin), await step(plugin)]).toEqual([1, 1, 1])
    expect(kinds).toEqual(['call', 'call', 'call'])
  })
})
