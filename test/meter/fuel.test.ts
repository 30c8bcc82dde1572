import { execFileSync } from 'node:child_process'
import { parse } from '@bytecodealliance/jco-transpile/wasm-tools'
import { Budget, meter } from 'mortise/meter'
import { expect, test } from 'vitest'
import { withExactCount } from '../../host/fuzz/isolation/meter/exact.ts'
import { controlFlow } from '../../host/fuzz/isolation/meter/programs.ts'
import { Random } from '../../host/fuzz/random.ts'
import { Guest } from '../bench/programs/guest.ts'
import { PROGRAMS } from '../bench/programs/index.ts'
import { nodeOf } from '../support/host.ts'
import { type Exports, guest, PAGE, spin } from './guest.ts'

const MODULES = Number(process.env.METER_MODULES ?? 150)

function outcome({ run, state }: Exports, seed: number): unknown[] {
  try {
    run(seed)
    return [state.valueOf()]
  } catch (error) {
    return [state.valueOf(), error instanceof Error ? error.message : 'an exception']
  }
}

test.each([
  ['between once and twice the instructions that run', undefined],
  ['no less than the instructions that run, through exceptions and traps', 'try_table'],
])('the fuel of random programs is %s', { timeout: MODULES * 400 }, async (_, exceptions) => {
  for (let seed = 0; seed < MODULES; seed++) {
    const bytes = await parse(controlFlow(new Random(seed), exceptions))
    const budget = new Budget({ fuel: 0, memory: PAGE * 2 })
    const metered = budget.link(new WebAssembly.Module(meter(bytes))).instance.exports as Exports
    const counted = new WebAssembly.Instance(new WebAssembly.Module(await withExactCount(bytes))).exports as Exports
    for (let input = 0; input < 8; input++) {
      const where = `module ${seed}, input ${input}`
      const before = Number(counted.executed)
      budget.begin(1e9, PAGE * 2)
      expect(outcome(metered, input), where).toEqual(outcome(counted, input))
      const executed = Number(counted.executed) - before
      expect(budget.fuelUsed, where).toBeGreaterThanOrEqual(executed)
      if (!exceptions) expect(budget.fuelUsed, where).toBeLessThanOrEqual(2 * executed)
    }
  }
})

test.each(PROGRAMS)('$name, works metered, for between once and twice its instructions', async ({ bytes, prepare }) => {
  const budget = new Budget({ fuel: 1e10, memory: 2 ** 26 })
  const counting = new Guest(await withExactCount(bytes))
  prepare(counting)()
  prepare(new Guest(bytes, budget))()
  const ratio = budget.fuelUsed / Number(counting.exports.executed)
  expect(ratio).toBeGreaterThanOrEqual(1)
  expect(ratio).toBeLessThanOrEqual(2)
})

test.each([
  ['memory.fill', '(memory.fill (i32.const 0) (i32.const 0) (local.get 0))', 1 / 4],
  ['memory.copy', '(memory.copy (i32.const 0) (i32.const 9) (local.get 0))', 1 / 4],
  ['memory.init', '(memory.init 0 (i32.const 0) (i32.const 0) (local.get 0))', 1 / 4],
  ['memory.grow', '(drop (memory.grow (local.get 0)))', 16_384],
  ['table.fill', '(table.fill (i32.const 0) (ref.null func) (local.get 0))', 64],
  ['table.copy', '(table.copy (i32.const 0) (i32.const 0) (local.get 0))', 64],
  ['table.init', '(table.init 0 (i32.const 0) (i32.const 0) (local.get 0))', 64],
  ['table.grow', '(drop (table.grow (ref.null func) (local.get 0)))', 64],
])('%s pays by size', async (_, body, each) => {
  const { budget, exports } = await guest(`(memory 1) (table 8 funcref) (data "12345678") (elem func ${'0 '.repeat(8)})
    (func (export "run") (param i32) ${body})`)
  const [none, some] = [0, 8].map((size) => {
    budget.begin(1e6, Infinity)
    exports.run(size)
    return budget.fuelUsed
  })
  expect(some - none).toBe(8 * each)
})

test('a call can use exactly the fuel that it needs, and no less will do', async () => {
  const { budget, exports } = await guest(`(func (export "run") (local i32) ${spin(1e6)})`)
  exports.run()
  const needed = budget.fuelUsed
  budget.begin(needed, 0)
  exports.run()
  expect(budget).toMatchObject({ fuelUsed: needed, exhausted: undefined })
  budget.begin(needed - 1, 0)
  expect(exports.run).toThrow(WebAssembly.RuntimeError)
})

test('what the host charges is added exactly, in a loop too', async () => {
  let price = 0
  const { budget, exports } = await guest(
    `(import "host" "work" (func $work)) (func $indirectly (call $work))
     (func (export "run") (param i32) (loop (call $indirectly) (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1))))))`,
    undefined,
    { work: () => budget.charge(price) },
  )
  const used = [0, 3, 1e5, 1e10].map((each) => {
    price = each
    budget.begin(Infinity, 0)
    exports.run(100)
    return budget.fuelUsed - 100 * each
  })
  expect(new Set(used).size).toBe(1)
})

/** Prints the fuel at which each slice ends, and the total, for a real interpreter. */
const SLICES = `
  import { readFileSync } from 'node:fs'
  import { Budget, meter } from 'mortise/meter'
  const { bytes, steps } = JSON.parse(readFileSync(0, 'utf8'))
  const module = new WebAssembly.Module(meter(Buffer.from(bytes, 'base64')))
  const ends = []
  const budget = new Budget({ fuel: 1e10, memory: 2 ** 26, onSlice: () => ends.push(budget.fuelUsed) > 0 })
  const memory = new WebAssembly.Memory({ initial: 256, maximum: 32768 })
  const { exports } = await budget.instantiate(module, { a: new Proxy({}, { get: (_, name) => (name === 'a' ? memory : () => 0) }) })
  for (const { call, args, write, at } of steps) {
    if (call) exports[call](...args)
    else Buffer.from(memory.buffer).write(write, at, 'hex')
  }
  console.log(JSON.stringify([...ends, budget.fuelUsed]))`

test.each([20, 22, 24, 26])('Node %i burns the same fuel, in the same slices', (version) => {
  const [{ bytes, prepare }] = PROGRAMS
  const ends: number[] = []
  const budget = new Budget({ fuel: 1e10, memory: 2 ** 26, onSlice: () => ends.push(budget.fuelUsed) > 0 })
  const here = new Guest(bytes, budget)
  prepare(here)()
  const input = JSON.stringify({ bytes: Buffer.from(bytes).toString('base64'), steps: here.steps })
  const there = execFileSync(nodeOf(version), ['--input-type=module', '--eval', SLICES], { input, encoding: 'utf8' })
  expect(ends.length).toBeGreaterThan(10)
  expect(JSON.parse(there)).toEqual([...ends, budget.fuelUsed])
})
