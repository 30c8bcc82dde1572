// Runs the cases, in a process of its own: one of them may hang it, or crash the engine.
import { once } from 'node:events'
import { openSync, writeFileSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { Worker } from 'node:worker_threads'
import { runsOf } from '../campaign.ts'
import { Random } from '../random.ts'
import { Breach } from './breach.ts'
import { abiCase, runawayCase } from './guests/components.ts'
import { callsCase } from './guests/host-calls.ts'
import { type Kind, SHARES } from './kinds.ts'
import { type Case, Lab } from './lab.ts'
import { binaryenCase, flowCase } from './meter/differential.ts'
import { growthCase } from './meter/growth.ts'
import { binaryCase } from './parsers/binaries.ts'
import { manifestCase, schemaCase, valueCase } from './parsers/documents.ts'
import { journalCase } from './parsers/journals.ts'
import { type Orders, POSITION, type Tally, VERDICT } from './protocol.ts'
import { watchVitals } from './vitals.ts'

const CASES: Record<Kind, Case> = {
  flow: flowCase,
  growth: growthCase,
  binaryen: binaryenCase,
  binary: binaryCase,
  manifest: manifestCase,
  schema: schemaCase,
  value: valueCase,
  journal: journalCase,
  calls: callsCase,
  abi: abiCase,
  runaway: runawayCase,
}
const REPORT_MS = 250

const [orders] = (await once(process, 'message')) as [Orders]
const { root, seed, from, kinds } = orders
const verdict = join(root, VERDICT)
const position = openSync(join(root, POSITION), 'w')
const lab = new Lab(root)
const tally: Tally = { cases: {}, reached: lab.reached }
const lots = kinds.flatMap((kind) => Array<Kind>(SHARES[kind]).fill(kind))
const begun = new Int32Array(new SharedArrayBuffer(4))
const stop = new AbortController()

const report = (): Promise<unknown> => new Promise((resolve) => process.send?.(tally, resolve))

function fail(error: unknown): void {
  writeFileSync(
    verdict,
    error instanceof Breach ? error.message : `Nothing caught this: ${Object(error).stack ?? error}`,
  )
  void report().then(() => process.exit(1))
}

process.chdir(lab.folder)
process.on('uncaughtException', fail).on('disconnect', () => process.exit(1))
process.on('SIGINT', () => stop.abort()).on('SIGTERM', () => stop.abort())
new Worker(new URL('./watchdog.thread.js', import.meta.url), { workerData: { begun, verdict }, execArgv: [] }).unref()

const checkVitals = watchVitals()
let reported = performance.now()
for (const run of runsOf({ ...orders, signal: stop.signal })) {
  const number = from + run
  // Each kind comes once before any is drawn, so that a short search has them all.
  const kind = kinds[run] ?? new Random(~seed, number).pick(lots)
  writeSync(position, `${kind} ${number}`.padEnd(32), 0)
  Atomics.add(begun, 0, 1)
  await CASES[kind](new Random(seed, number), lab)
  checkVitals()
  tally.cases[kind] = (tally.cases[kind] ?? 0) + 1
  if (performance.now() - reported < REPORT_MS) continue
  await report()
  await nextTurn()
  reported = performance.now()
}
await report()
process.exit(0)
