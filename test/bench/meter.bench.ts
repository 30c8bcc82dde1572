// What metering costs on real programs, and how far fuel is from an exact count. With PyPI's `wasmtime` installed for
// `python3`, it also measures what Wasmtime's own fuel costs on the same work.
import { execFileSync, spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { Budget, meter } from 'mortise/meter'
import { withExactCount } from '../../host/fuzz/isolation/meter/exact.ts'
import { geometricMean, measure, printTable, type Row } from './measure.ts'
import { Guest } from './programs/guest.ts'
import { PROGRAMS, type Program } from './programs/index.ts'

const hasWasmtime = spawnSync('python3', ['-c', 'import wasmtime']).status === 0
const times: Row[] = []
const fuel: Row[] = []
const wasmtime: Row[] = []
const wasmtimeFuel: Row[] = []

function underWasmtime({ bytes, prepare }: Program): { cost: number; fuel: number } {
  const guest = new Guest(bytes)
  const work = prepare(guest)
  const setup = guest.steps.splice(0)
  work()
  const input = JSON.stringify({ module: Buffer.from(bytes).toString('hex'), setup, work: guest.steps })
  const script = fileURLToPath(new URL('programs/under-wasmtime.py', import.meta.url))
  return JSON.parse(execFileSync('python3', [script], { input, encoding: 'utf8' }))
}

for (const program of PROGRAMS) {
  const { name, bytes, prepare } = program
  const budget = new Budget({ fuel: Infinity, memory: Infinity, suspend: true, onSlice: () => true })
  const ours = prepare(new Guest(bytes, budget))
  const counting = new Guest(await withExactCount(bytes))
  prepare(counting)()
  ours()
  const { fuelUsed } = budget
  fuel.push({ name, ratio: fuelUsed / Number(counting.exports.executed.value), kind: 'cost', floor: 2 })
  const time = await measure({ ours, peer: prepare(new Guest(bytes)) }, { warmUpMs: 600, rounds: 31, roundMs: 10 })
  times.push({ name, ...time, ratio: time.ours / time.peer, kind: 'cost', floor: 1.65, target: 1.25 })
  if (!hasWasmtime) continue
  const theirs = underWasmtime(program)
  wasmtime.push({ name, ratio: theirs.cost, kind: 'cost' })
  wasmtimeFuel.push({ name, ratio: fuelUsed / theirs.fuel, kind: 'cost' })
}

const size = PROGRAMS.reduce((sum, { bytes }) => sum + bytes.length, 0)
const { all } = await measure({ all: () => PROGRAMS.map(({ bytes }) => meter(bytes)) }, { rounds: 5 })
console.log(`\nmeter() rewrites ${(size / all).toFixed(0)} MB a second.`)

const mean = (rows: Row[]): Row => ({
  name: 'geometric mean',
  ratio: geometricMean(rows.map(({ ratio }) => ratio)),
  kind: 'cost',
})
printTable('Metered against unmetered time', [...times, { ...mean(times), floor: 1.3, target: 1.1 }])
printTable('Fuel against the instructions executed', [...fuel, mean(fuel)])
if (hasWasmtime) {
  const share = (mean(times).ratio - 1) / (mean(wasmtime).ratio - 1)
  const overhead: Row = { name: "our overhead against Wasmtime's", ratio: share, kind: 'cost', target: 0.5 }
  printTable('Wasmtime with fuel against Wasmtime without', [...wasmtime, mean(wasmtime), overhead])
  printTable("Fuel against Wasmtime's", [...wasmtimeFuel, mean(wasmtimeFuel)])
} else console.log('\nTo compare with Wasmtime, run: pip install wasmtime')
