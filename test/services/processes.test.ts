// What can only be seen from outside a process: its death, its disk, its memory and what it loads.
import { execFile, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { probeFolder, tempFolder } from '../support/host.ts'
import { guestWith } from './plugin.ts'

const program = (name) => fileURLToPath(new URL(`programs/${name}.mjs`, import.meta.url))
const output = async (command, ...args) => (await promisify(execFile)(command, args)).stdout
const run = (name, ...args) => output(process.execPath, '--expose-gc', program(name), ...args)
const numbersIn = (text) => text.split('\n').slice(0, -1).map(Number)

/** Each acknowledged number was given out once, and every batch up to the count is there whole. */
async function expectIntact(dataDir, acknowledged) {
  const use = await guestWith(['kv'], {}, { dataDir })
  const count = await use('kv.get', { key: 'count' })
  expect(new Set(acknowledged).size).toBe(acknowledged.length)
  expect(acknowledged.filter((number) => number > count)).toEqual([])
  const entries = []
  for (let page = { more: true }; page.more; entries.push(...page.entries)) {
    page = await use('kv.list', { prefix: 'entry/', after: entries.at(-1)?.key })
  }
  expect(entries).toHaveLength(count)
  expect(entries.filter(({ key, value }) => value.length !== (key.slice(6) * 997) % 9000)).toEqual([])
}

test('kill -9 at 100 random moments, beside another writer, loses no acknowledged write', async () => {
  const dataDir = tempFolder()
  const delays = fc.sample(fc.noBias(fc.integer({ min: 0, max: 25 })), { seed: 1, numRuns: 100 })
  const acknowledged = []
  const killEach = async () => {
    for (let delay = delays.pop(); delay !== undefined; delay = delays.pop()) {
      const child = spawn(process.execPath, [program('writer'), dataDir, 'Infinity'], {
        stdio: ['ignore', 'pipe', 'inherit'],
      })
      const ended = once(child, 'close')
      let text = ''
      child.stdout.on('data', (piece) => {
        if (!text) setTimeout(() => child.kill('SIGKILL'), delay)
        text += piece
      })
      expect(await ended).toEqual([null, 'SIGKILL'])
      acknowledged.push(...numbersIn(text))
    }
  }
  await Promise.all([killEach(), killEach()])
  expect(acknowledged.length).toBeGreaterThanOrEqual(100)
  await expectIntact(dataDir, acknowledged)
}, 240_000)

test('processes that write at once lose no update', async () => {
  const dataDir = tempFolder()
  const texts = await Promise.all([1, 2, 3].map(() => run('writer', dataDir, '200')))
  expect(Math.max(...texts.flatMap(numbersIn))).toBe(600)
  await expectIntact(dataDir, texts.flatMap(numbersIn))
})

const ON_SMALL_DISK = ['-Urm', 'sh', '-c', 'mount -t tmpfs -o size=4m none "$0" && exec "$@"']

test('a full disk is a fault, and damages nothing', async ({ skip }) => {
  const disk = tempFolder()
  if (spawnSync('unshare', [...ON_SMALL_DISK, disk, 'true']).status !== 0) skip('A small disk needs user namespaces.')
  const folder = probeFolder('shop', { permissions: ['kv', 'data'] })
  const steps = await output('unshare', ...ON_SMALL_DISK, disk, process.execPath, program('full-disk'), disk, folder)
  const full = 'failed ENOSPC'
  expect(JSON.parse(steps)).toEqual({
    'the first key': full,
    'a key': null,
    'a file': null,
    'a new value': full,
    'a deletion': full,
    'a job': full,
    'a new file': full,
    'an append': full,
    'an overwrite': full,
    'the old value': 'old',
    'the old file': 'old',
    'the folder': [{ name: 'a', type: 'file' }],
    'a key, with room again': null,
  })
})

test.each([
  ['logs', 'overloaded'],
  ['denials', 'denied'],
  ['events', 'dropped'],
  ['timers', 'overloaded'],
  ['begin', 'overloaded'],
  ['keys', 'too-large'],
  ['files', 'too-large'],
])('a flood of %s ends in %s, and the host keeps none of it', async (what, stop) => {
  const flooder = probeFolder('shop', { permissions: ['kv', 'tmp'], emits: ['shop.noise'] })
  const listener = probeFolder('slow', { listens: ['shop.noise'] })
  const result = JSON.parse(await run('flood', tempFolder(), flooder, listener, what))
  expect(result.stop).toBe(stop)
  // The rounds that are measured send 36 MB or more.
  expect(result.growth).toBeLessThan(4 * 2 ** 20)
})

test.each([
  [[], []],
  [['kv'], ['lmdb']],
  [['net:example.com'], ['undici']],
])('a plugin that declares %j loads %j', async (permissions, libraries) => {
  expect(JSON.parse(await run('loaded', tempFolder(), probeFolder('shop', { permissions })))).toEqual(libraries)
})
