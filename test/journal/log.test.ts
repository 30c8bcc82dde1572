import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { type LogKind, LogReader, openLog } from '../../host/journal/log.ts'

type Note = { type: string; [field: string]: unknown }
const NOTES: LogKind<Note> = {
  name: 'notebook',
  version: 2,
  problemWith: ({ id }) => (id === '' ? 'its id is empty' : undefined),
}

async function written(...notes: Note[]): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), 'mortise-log-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const file = join(folder, 'notes.jsonl')
  const log = openLog(file, NOTES, { header: { owner: 'tests' } })
  for (const note of notes) log.append(note)
  await log.close()
  return file
}

const read = (file: string): Note[] => [...new LogReader(file, NOTES)]
const edit = (file: string, change: (text: string) => string): void =>
  writeFileSync(file, change(readFileSync(file, 'latin1')), 'latin1')
const THREE = [{ type: 'a' }, { type: 'b' }, { type: 'c', text: 'naïve €' }]

test.each([
  ['plain JSON', { list: [1, 'two', null] }],
  ['bytes, dates and wide integers', [Uint8Array.of(1, 2), new Date(5), 2n ** 63n, Number.NaN]],
  ['what looks like a tag', { $bytes: 'text' }],
  ['half of a surrogate pair, and line breaks', '\ud800\n\u2028'],
  ['long text', 'é'.repeat(200_000)],
  ['many bytes', new Uint8Array(200_000).fill(7)],
])('%s comes back as it was', async (_, value) => {
  const file = await written({ type: 'note', value })
  expect(read(file)).toEqual([{ seq: 1, type: 'note', value }])
  expect(new LogReader(file).header).toEqual({ mortise: 'notebook', format: 1, version: 2, owner: 'tests' })
})

test('a large value is stored once, and only its owner can read any of it', async () => {
  const note = { type: 'note', value: new Uint8Array(100_000) }
  const file = await written(note, note)
  const folder = file.replace('.jsonl', '.files')
  const [stored, ...others] = readdirSync(folder)
  expect(others).toEqual([])
  expect(statSync(file).size).toBeLessThan(500)
  expect([file, folder, join(folder, stored)].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700, 0o600])
  writeFileSync(join(folder, stored), 'other')
  expect(() => read(file)).toThrow(/:2 is damaged: .* has been changed/)
})

const cycle: Note = { type: 'note' }
cycle.self = cycle

test.each([
  ['no type', { type: '' }],
  ['its own number', { type: 'note', seq: 1 }],
  ['what its kind forbids', { type: 'note', id: '' }],
  ['a function', { type: 'note', value: () => {} }],
  ['an integer past 64 bits', { type: 'note', value: [2n ** 70n] }],
  ['an invalid date', { type: 'note', value: new Date(Number.NaN) }],
  ['a cycle', cycle],
])('an entry with %s is refused, and the log goes on', async (_, note) => {
  const file = await written()
  const log = openLog(file, NOTES)
  expect(() => log.append(note)).toThrow(expect.objectContaining({ name: 'Fault' }))
  log.append({ type: 'after' })
  await log.close()
  expect(read(file)).toEqual([{ seq: 1, type: 'after' }])
})

test('a cut at any byte of the last entry leaves the others, and the log can go on', async () => {
  const file = await written(...THREE)
  const whole = readFileSync(file)
  for (let length = whole.lastIndexOf('\n', -2) + 1; length < whole.length; length++) {
    writeFileSync(file, whole.subarray(0, length))
    const kept = length === whole.length - 1 ? ['a', 'b', 'c'] : ['a', 'b']
    expect(read(file).map(({ type }) => type)).toEqual(kept)
    const log = openLog(file, NOTES)
    log.append({ type: 'next' })
    await log.close()
    expect(read(file).map(({ type }) => type)).toEqual([...kept, 'next'])
  }
})

test.each([
  ['a broken line', '"b"}', '"b"', ':3 is damaged: it is not JSON'],
  ['bytes that are not text', '"b"', '"\xff"', ':3 is damaged: it is not UTF-8'],
  ['a repeated number', '"seq":2', '"seq":1', ':3 is damaged: entry 2 belongs here, and it is 1'],
  ['a missing line', /.*"b".*\n/, '', ':3 is damaged: entry 2 belongs here, and it is 3'],
  ['what its kind forbids', '"b"', '"b","id":""', ':3 is damaged: its id is empty'],
  ['a path as a stored value', '"b"', '"b","beside":{"a":"../x"}', ':3 is damaged: it names a stored value by'],
  ['a newer format', '"format":1', '"format":9', 'has log format 9, and this Mortise reads up to 1'],
  ['a newer version', '"version":2', '"version":3', 'has notebook version 3, and this Mortise reads up to 2'],
  ['another kind', 'notebook', 'diary', 'is a diary, not a notebook'],
  ['no header', /.*\n/, '', 'is not a journal'],
])('%s is reported to readers and writers', async (_, from, to, message) => {
  const file = await written(...THREE)
  edit(file, (text) => text.replace(from, to))
  expect(() => read(file)).toThrow(message)
  expect(() => openLog(file, NOTES)).toThrow(message)
})

test('a log that an editor saved still reads', async () => {
  const file = await written(...THREE)
  edit(file, (text) => `\xef\xbb\xbf${text.replaceAll('\n', '\r\n\r\n')}`)
  expect(read(file)).toMatchObject(THREE)
})

test('there is one writer at a time', async () => {
  const file = await written()
  const first = openLog(file, NOTES)
  expect(() => openLog(file, NOTES)).toThrow(`is being written by process ${process.pid}`)
  await first.close()
  expect(() => first.append({ type: 'late' })).toThrow('has been closed')
  await openLog(file, NOTES).close()
})
