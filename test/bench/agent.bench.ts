// What the agent adds to a step, and what it takes to open a long session.
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createHost } from 'mortise'
import { CONTRACTS, createAgent } from 'mortise/agent'
import { bodyOf } from '../../host/agent/openai/request.ts'
import { measure, median, printTable } from './measure.ts'

// The wait for the disk is left out. Writing to the file is not.
fs.fdatasync = (_, done) => done(null)
syncBuiltinESMExports()

const dataDir = fs.mkdtempSync(join(tmpdir(), 'mortise-'))
const host = await createHost({ dataDir })
await host.load('test/plugins/probe-ts', { as: 'probe' })

const WORDS = 'The quick brown fox jumps over the lazy dog. '
let length = 0
let times: number[] = []
let body: object

// It does what the adapter does before the network: the request is checked, converted and written as JSON.
function chat(request) {
  const step = times.push(performance.now())
  body = bodyOf(request, true)
  JSON.stringify(body)
  const call = { id: `call_${step}`, name: 'probe_echo', arguments: JSON.stringify({ text: WORDS.repeat(4) }) }
  return { text: WORDS, calls: step < length ? [call] : [], usage: { input: 1, output: 1 } }
}
await host.use({
  name: 'script',
  version: '1.0.0',
  start: (ctx) => ctx.provide('model.chat', chat, CONTRACTS['model.chat']),
})
const agent = await createAgent(host, { workspace: dataDir, model: 'script', tools: ['probe.echo'], maxSteps: 2000 })

/** The times of the ten steps around this one, in microseconds, each with one call to a tool. */
async function stepsAt(step: number): Promise<{ session: string; samples: number[] }> {
  ;[length, times] = [step + 5, []]
  const { session, reason, message } = await agent.run('Go')
  if (reason !== 'done') throw new Error(message)
  return { session, samples: times.slice(-10).map((time, index) => (time - times[times.length - 11 + index]) * 1000) }
}

const { session } = await stepsAt(1000)
const rows = []
for (const [step, runs] of [
  [10, 100],
  [1000, 3],
]) {
  const samples = []
  for (let run = 0; run < runs; run++) samples.push(...(await stepsAt(step)).samples)
  const input = { text: WORDS }
  const { call, stringify } = await measure({
    call: () => host.call('probe.echo', input),
    stringify: () => JSON.stringify(body),
  })
  const name = `step ${step} (a call ${call.toFixed(0)} µs, stringify ${stringify.toFixed(0)} µs)`
  rows.push({ name, ours: median(samples), peer: 30 * call + 2 * stringify, kind: 'cost', target: 1 })
}
printTable('A step, against 30 calls into a TypeScript plugin and twice the JSON.stringify of its request', rows)

// The steps of a real session, over and over.
const [header, ...lines] = fs.readFileSync(agent.sessions.summary(session).file, 'utf8').trimEnd().split('\n')
const [opening, steps] = [lines.slice(0, 2), lines.slice(2, 2 + 5 * 1000)]
const entries = [...opening, ...Array(20).fill(steps).flat()].map((line, index) =>
  line.replace(/\d+/, String(index + 1)),
)
const file = join(agent.sessions.folder, 'long.jsonl')
fs.writeFileSync(file, `${[header, ...entries].join('\n')}\n`)
const { ours, peer } = await measure(
  {
    ours: () => agent.open('long').close(),
    peer: () =>
      fs
        .readFileSync(file, 'utf8')
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line)),
  },
  { rounds: 9 },
)
printTable('Resuming, against reading and parsing the same lines', [
  { name: '100,000 entries', ours, peer, kind: 'cost', target: 2 },
])

await agent.close()
await host.close()
fs.rmSync(dataDir, { recursive: true })
