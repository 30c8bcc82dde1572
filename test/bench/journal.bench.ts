// What recording costs a call, how replay compares with the run, and how fast a journal is read.
import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createHost } from 'mortise'
import { replayTest } from 'mortise/testing'
import { JOURNAL } from '../../host/journal/entries.ts'
import { LogReader } from '../../host/journal/log.ts'
import { measure, median, printTable, type Row } from './measure.ts'

const folder = mkdtempSync(join(tmpdir(), 'mortise-bench-'))
const BYTES = { data: crypto.getRandomValues(new Uint8Array(1024)) }
const TEXT = { text: 'The quick brown fox jumps over the lazy dog.\n'.repeat(23).slice(0, 1024) }

interface Case {
  name: string
  plugin: string
  capability: string
  input: unknown
  placement?: 'sync'
}

const ECHO = { plugin: 'test/plugins/echo', capability: 'echo.echo', input: BYTES }
const PROBE = { plugin: 'test/plugins/probe-rust', capability: 'probe.echo', input: TEXT }
const CASES: Case[] = [
  { name: 'call, 1 KB of bytes', ...ECHO },
  { name: 'call, 1 KB of text', ...PROBE },
  { name: 'callSync, 1 KB of bytes', ...ECHO, placement: 'sync' },
  { name: 'call, 1 KB of text, TypeScript', ...PROBE, plugin: 'test/plugins/probe-ts' },
]

async function start({ plugin, capability, input, placement }: Case, record?: object) {
  const host = await createHost({ dataDir: folder, record })
  await host.load(plugin, { placement, grant: 'all' })
  const call = placement ? () => host.callSync(capability, input) : () => host.call(capability, input)
  return { call, close: () => host.close() }
}

async function timed(work: () => unknown): Promise<number> {
  const begin = performance.now()
  await work()
  return (performance.now() - begin) * 1000
}

async function recording(one: Case): Promise<Row> {
  const [on, off] = [await start(one, { maxSize: '128MiB' }), await start(one)]
  const times = await measure({ ours: on.call, peer: off.call })
  await Promise.all([on.close(), off.close()])
  return { name: one.name, ...times, kind: 'cost', floor: 3, target: 2 }
}

/** Each side makes its own instance, as it would in use. The first round warms the engine up. */
async function replaying(one: Case, calls: number): Promise<Row> {
  const file = join(folder, 'replayed.jsonl')
  const [runs, replays]: number[][] = [[], []]
  for (let round = 0; round < 4; round++) {
    const run = async () => {
      const { call, close } = await start(one, { file })
      for (let count = 0; count < calls; count++) await call()
      await close()
    }
    runs.push(await timed(run))
    replays.push(await timed(() => replayTest(file)))
    rmSync(file)
  }
  const [ours, peer] = [replays, runs].map((times) => median(times.slice(1)) / calls)
  return { name: one.name, ours, peer, kind: 'cost', target: 1 }
}

async function reading(name: string, input: unknown): Promise<Row> {
  const file = join(folder, 'million.jsonl')
  const { call, close } = await start({ name, ...PROBE, input, placement: 'sync' }, { file, segment: '1GiB' })
  for (let count = 0; count < 1e6 / 3; count++) call()
  await close()
  let [entries, peak] = [0, 0]
  const ours = await timed(() => {
    for (const _ of new LogReader(file, JOURNAL)) {
      if (++entries % 50_000 === 0) peak = Math.max(peak, process.memoryUsage().heapUsed)
    }
  })
  const lines = readFileSync(file, 'utf8').trimEnd().split('\n')
  const peer = await timed(() => {
    for (const line of lines) JSON.parse(line)
  })
  const sizes = `${Math.round(statSync(file).size / 2 ** 20)} MiB in a heap of ${Math.round(peak / 2 ** 20)} MiB`
  rmSync(file)
  return { name: `${name}, ${sizes}`, ours, peer, kind: 'cost', target: 2 }
}

const each = async <T>(items: T[], run: (item: T) => Promise<Row>): Promise<Row[]> => {
  const rows = []
  for (const item of items) rows.push(await run(item))
  return rows
}

try {
  printTable('A call with everything recorded, against one with no recording', await each(CASES, recording))
  const replayed: [Case, number][] = [
    [CASES[0], 20_000],
    [CASES[1], 20_000],
    [CASES[3], 2000],
    [{ name: 'markdown', plugin: 'plugins/markdown', capability: 'markdown.render', input: TEXT }, 5000],
  ]
  printTable('Replaying a call, against the recorded run', await each(replayed, (one) => replaying(...one)))
  printTable('Reading a million entries, against JSON.parse of lines that are in memory', [
    await reading('small objects', { id: 7, name: 'Ada', tags: ['a', 'b'] }),
  ])
} finally {
  rmSync(folder, { recursive: true })
}
