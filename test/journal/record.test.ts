import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { replayTest } from 'mortise/testing'
import { expect, test } from 'vitest'
import { probeFolder, tempFolder, testHost } from '../support/host.ts'
import { callIn, linesOf, recorded } from './recorded.ts'

const CRM = {
  name: 'crm',
  version: '2.0.0',
  start: (ctx) => ctx.provide('crm.lookup', (id) => ({ id, since: new Date(0) })),
}

async function shop(host) {
  await host.use(CRM, { config: { apiKey: 'not for journals' } })
  const manifest = { uses: ['crm.lookup'], emits: ['shop.sold'], permissions: ['context:write:cart'] }
  await host.load(probeFolder('shop', manifest), { grant: 'all', config: { units: 'metric' } })
  await host.call('shop.call', { capability: 'crm.lookup', input: 7 })
  await host.call('shop.emit', { topic: 'shop.sold', payload: { items: 2 } })
  await host.call('shop.call', { capability: 'context.set', input: { section: 'cart', value: [1] } })
  await host.tryCall('shop.nothing', 'lost')
}

test.each(['everything', 'outcomes'])('the level %s has plugins, calls, events and context writes', async (level) => {
  const file = await recorded(shop, { record: { level } })
  const [header, ...lines] = linesOf(file)
  const hash = createHash('sha256').update(readFileSync('test/plugins/probe-rust/plugin.wasm')).digest('hex')
  const grants = expect.arrayContaining(['use:crm.lookup'])
  expect(header).toMatchObject({ mortise: 'journal', format: 1, version: 1, fuelRules: expect.any(Number), level })
  expect(header.plugins).toMatchObject([
    { plugin: 'crm', version: '2.0.0' },
    { plugin: 'shop', version: '1.0.0', hash, grants, config: { units: 'metric' } },
  ])
  for (const fields of [
    { type: 'call', capability: 'crm.lookup', caller: 'shop', input: 7, ok: true },
    { type: 'call', capability: 'shop.nothing', input: 'lost', fault: expect.objectContaining({ code: 'not-found' }) },
    { type: 'event', topic: 'shop.sold', source: 'shop', payload: { items: 2 } },
    { type: 'event', topic: 'plugin.started', payload: { plugin: 'shop', version: '1.0.0' } },
    { type: 'context', section: 'cart', version: 1, writer: 'shop', value: [1] },
  ]) {
    expect(lines).toContainEqual(expect.objectContaining(fields))
  }
  expect(lines.some(({ type }) => type === 'ask')).toBe(level === 'everything')
  expect(readFileSync(file, 'utf8')).not.toContain('not for journals')
  expect(statSync(file).mode & 0o777).toBe(0o600)
  if (level === 'outcomes') await expect(replayTest(file)).rejects.toThrow('holds outcomes only')
  else await replayTest(file)
})

test('recording changes no result, reply or fuel', async () => {
  const run = async (record) => {
    const host = await testHost({ record })
    await host.load(probeFolder('asker', { emits: ['asker.ask'] }))
    await host.load(probeFolder('hearer', { listens: ['asker.ask'] }), { grant: 'all' })
    const { value, usage } = await host.tryCall('asker.dispatch', { topic: 'asker.ask' })
    return [value, usage.fuel]
  }
  expect(await run(true)).toEqual(await run(false))
})

test('a large value is stored once, beside the journal', async () => {
  const input = new Uint8Array(200_000).fill(1)
  const file = await recorded(async (host) => {
    await host.load(probeFolder('big'))
    for (let times = 0; times < 3; times++) await host.call('big.echo', input)
  })
  const stored = readdirSync(file.replace('.jsonl', '.files')).map((name) => name.split('.')[1])
  expect(stored.sort()).toEqual(['bin', 'wasm'])
  expect(statSync(file).size).toBeLessThan(10_000)
  await replayTest(file)
})

test('a second run is added to the file, and both replay', async () => {
  const once = async (host) => {
    await host.load(probeFolder('counter'))
    await host.call('counter.count')
  }
  const file = await recorded(once)
  const { replayed } = await replayTest(file)
  await recorded(once, { record: { file } })
  expect(await replayTest(file)).toMatchObject({ replayed: 2 * replayed })
})

test('runs that are each smaller than a part still fill one', async () => {
  const once = async (host) => {
    await host.load(probeFolder('counter'))
    await host.call('counter.echo', 'x'.repeat(10_000))
  }
  const file = await recorded(once)
  const { replayed } = await replayTest(file)
  const segment = 1.5 * statSync(file).size
  for (let run = 0; run < 2; run++) await recorded(once, { record: { file, segment } })
  expect(statSync(file).size).toBeLessThan(2 * segment)
  expect(readdirSync(file.replace('.jsonl', '.files'))).toContain('part2.jsonl')
  expect(await replayTest(file)).toMatchObject({ replayed: 3 * replayed })
})

test('a file that is no journal is left as it is', async () => {
  const record = join(tempFolder(), 'notes.txt')
  writeFileSync(record, 'my notes')
  await expect(testHost({ record })).rejects.toThrow('is not a journal')
  expect(readFileSync(record, 'utf8')).toBe('my notes')
})

test.each([
  [{ level: 'all' }, 'Choose everything or outcomes'],
  [{ file: '' }, 'record takes the path of a file'],
  [{ segment: 'big' }, 'is not a size'],
  [{ file: '.' }, 'it is not a file'],
])('record: %j is refused', async (record, message) => {
  await expect(testHost({ record })).rejects.toThrow(message)
})

test('when the journal cannot be written, the host warns once and goes on', async () => {
  const folder = tempFolder()
  writeFileSync(join(folder, 'run.files'), 'in the way')
  const host = await testHost({ record: join(folder, 'run.jsonl') })
  await host.load(probeFolder('counter'))
  expect([await host.call('counter.count'), await host.call('counter.count')]).toEqual([1, 2])
  await expect(host.journal.flush()).rejects.toThrow('cannot be written')
  expect(host.logs).toMatchObject([{ message: expect.stringContaining('The recording has stopped') }])
})

test('values that only trusted plugins can pass are left out, and the journal stays readable', async () => {
  const file = await recorded(async (host) => {
    await host.use(CRM)
    await host.call('crm.lookup', () => {})
    host.emit('odd.thing', new Map())
    await host.load(probeFolder('after'))
    await host.call('after.echo', 1)
  })
  expect(callIn(linesOf(file), 'after.echo').exit.value).toBe(1)
  await replayTest(file)
})

test.each([
  ['age', { keep: '7d' }, ['newer']],
  ['size', { keep: '30d', maxSize: 15_000 }, ['newer']],
  ['neither', { keep: '30d' }, ['older', 'newer']],
])('automatic recordings are deleted by %s, and no other file is', async (_, record, kept) => {
  const dataDir = tempFolder()
  const folder = join(dataDir, 'journals')
  const names = { older: '20200101T000000Z-0000000a-1', newer: '20200102T000000Z-0000000b-1', named: 'mine' }
  for (const [age, name] of Object.entries(names)) {
    mkdirSync(join(folder, `${name}.files`), { recursive: true })
    writeFileSync(join(folder, `${name}.files/value.bin`), new Uint8Array(10_000))
    writeFileSync(join(folder, `${name}.jsonl`), '')
    const time = Date.now() / 1000 - (age === 'newer' ? 1 : 8) * 86_400
    utimesSync(join(folder, `${name}.jsonl`), time, time)
  }
  const host = await testHost({ dataDir, record })
  await host.close()
  const left = [...kept, 'named'].flatMap((age) => [`${names[age]}.jsonl`, `${names[age]}.files`])
  expect(readdirSync(folder).sort()).toEqual([...left, basename(host.journal.file)].sort())
})

test('a recording that another host is writing is never deleted', async () => {
  const dataDir = tempFolder()
  const first = await testHost({ dataDir, record: true })
  await first.journal.flush()
  await testHost({ dataDir, record: { maxSize: 0 } })
  expect(existsSync(first.journal.file)).toBe(true)
})
