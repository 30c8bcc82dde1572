// What the fuzzer has found in Mortise, with the other places that had the same kind of fault.
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { mortise } from '../cli/mortise.ts'
import { edit, recorded } from '../journal/recorded.ts'
import { guest } from '../support/guest.ts'
import { pluginFolder, probeFolder, tempFolder, testHost } from '../support/host.ts'

/** `String` throws for this, and any plugin or caller can send it. */
const UNPRINTABLE = { toString: 1 }

test.each([
  ['a limit', (host) => host.call('probe.echo', 1, { limits: { fuel: UNPRINTABLE } }), /"an object" is not/],
  ['a topic', (host) => host.dispatch(UNPRINTABLE), /"an object" is not a topic/],
])('an object with the key toString is refused as %s', async (_, act, message) => {
  const host = await testHost()
  await host.load(probeFolder('probe'))
  await expect(async () => act(host)).rejects.toMatchObject({ name: 'Fault', message: expect.stringMatching(message) })
})

test('a plugin cannot keep its trace from being exported', async () => {
  const file = await recorded(async (host) => {
    await host.load(probeFolder('probe'))
    const input = { url: UNPRINTABLE, path: UNPRINTABLE, prefix: UNPRINTABLE }
    for (const capability of ['http.fetch', 'fs.read', 'kv.list'])
      await host.call('probe.call', { capability, input }, { traceId: 'odd' })
  })
  const ended = await mortise(['replay', file, '--trace', 'odd', '--export', join(tempFolder(), 'odd.jsonl')])
  expect(ended).toMatchObject({ status: 0, stdout: expect.stringContaining('the files: an object') })
})

test('a fault has a message even if its plugin gives none', async () => {
  const host = await testHost()
  const binary = await guest('(return (call $fault (text "shy") (text "")))')
  await host.load(pluginFolder({ name: 'shy', capabilities: ['shy.run'] }, binary))
  await expect(host.call('shy.run')).rejects.toMatchObject({
    message: 'The plugin failed, and gave no message.',
    details: { code: 'shy' },
  })
})

test.each([
  ['enter', 'kind'],
  ['ask', 'op'],
  ['exit', 'end'],
])('a journal is damaged if an %s has an unknown %s', async (type, key) => {
  const file = await recorded(async (host) => {
    await host.load(probeFolder('probe'))
    await host.call('probe.call', { capability: 'clock.now', input: null })
  })
  edit(file, (lines) => {
    lines.find((line) => line.type === type)[key] = 'other'
  })
  const stderr = expect.stringContaining(`is damaged: its ${key} is none of`)
  expect(await mortise(['replay', file])).toMatchObject({ status: 1, stderr })
})
