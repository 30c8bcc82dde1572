import { ALLOWANCE, Budget, SLICE } from 'mortise/meter'
import { describe, expect, test } from 'vitest'
import { compile, type Exports, guest, PAGE, spin } from './guest.ts'

const run = (body: string, others = ''): string => `${others} (func $run (export "run") (local i32) ${body})`
const HOST = '(import "host" "work" (func $work))'
const doubling = Array.from({ length: 60 }, (_, n) => `(func $f${n} (call $f${n + 1}) (call $f${n + 1}))`).join('')

const RUNAWAYS = [
  ['a loop', run('(loop (br 0))')],
  ['a loop through a branch table', run('(loop (block (br_table 0 1 (i32.const 1))))')],
  ['a loop that carries a value', run('(i32.const 1) (loop (param i32) (br_if 0 (i32.const 1)) (drop))')],
  ['tail calls', run('(return_call $run)')],
  ['tail calls between private functions', run('(call $a)', '(func $a (return_call $b)) (func $b (return_call $a))')],
  ['tail calls through a table', run('(return_call_indirect (i32.const 0))', '(table funcref (elem $run))')],
  ['calls that double, with no loop or cycle', run('(call $f0)', `${doubling} (func $f60)`)],
  ['a loop around catch_all', run('(loop (block (try_table (catch_all 0) (loop (br 0)))) (br 0))')],
  ['a loop around the older catch_all', run('loop try loop br 0 end catch_all end br 0 end')],
  ['a handler that is a loop', run('(loop (try_table (catch_all 0) (throw $tag)))', '(tag $tag)')],
  [
    'a loop of memory.fill',
    run(`(loop (memory.fill (i32.const 0) (i32.const 1) (i32.const ${PAGE})) (br 0))`, '(memory 1)'),
  ],
  [
    'a loop of memory.copy',
    run('(loop (memory.copy (i32.const 1) (i32.const 0) (i32.const 60000)) (br 0))', '(memory 1)'),
  ],
  [
    'a loop of table.fill',
    run('(loop (table.fill (i32.const 0) (ref.func $run) (i32.const 9000)) (br 0))', '(table 9000 funcref)'),
  ],
  ['a loop of memory.grow', run('(loop (drop (memory.grow (i32.const 0))) (br 0))', '(memory 1)')],
  ['a loop of calls to the host', run('(loop (call $work) (br 0))', HOST)],
  [
    'a loop of calls with many locals',
    run('(loop (call $f) (br 0))', `(func $f (local ${'i64 '.repeat(50_000)}) (loop))`),
  ],
]

describe.each(RUNAWAYS)('%s', (_, fields) => {
  const host = { work: () => {} }

  test('runs out of fuel', async () => {
    const { budget, exports } = await guest(fields, { fuel: 5e6 }, host)
    expect(exports.run).toThrow(WebAssembly.RuntimeError)
    expect(budget).toMatchObject({ exhausted: 'fuel', stopped: false })
    expect(budget.fuelUsed).toBeGreaterThan(5e6)
    expect(budget.fuelUsed).toBeLessThan(6e6)
  })

  test('is stopped at the end of a slice', async () => {
    let slices = 0
    const { budget, exports } = await guest(fields, { fuel: Infinity, onSlice: () => ++slices < 2 }, host)
    expect(exports.run).toThrow(WebAssembly.RuntimeError)
    expect(budget).toMatchObject({ exhausted: undefined, stopped: true })
    expect(budget.fuelUsed).toBeGreaterThanOrEqual(2 * SLICE)
    expect(budget.fuelUsed).toBeLessThan(3 * SLICE)
  })
})

test('endless recursion overflows the stack, past any catch_all', async () => {
  const { exports } = await guest(run('(block (try_table (catch_all 0) (call $run)))'), { fuel: 1e9 })
  expect(exports.run).toThrow(RangeError)
})

test('a deep stack cannot save up work for its way back', async () => {
  const work = '(drop (i32.const 0))'.repeat(2000)
  const deep = `(func $deep (param i32) (if (local.get 0) (then (call $deep (i32.sub (local.get 0) (i32.const 1))))
    (else (call $work))) ${work})`
  let bottom = false
  const options = { fuel: 1e9, onSlice: () => !bottom }
  const { budget, exports } = await guest(run('(call $deep (i32.const 3000))', HOST + deep), options, {
    work: () => (bottom = true),
  })
  expect(exports.run).toThrow(WebAssembly.RuntimeError)
  expect(budget.fuelUsed).toBeLessThan(2 * SLICE)
})

test.each([
  ['by name', '(call $work)'],
  ['through a table', '(call_indirect (i32.const 0))'],
])('a guest that the host has charged past its fuel cannot call it again %s', async (_, call) => {
  let calls = 0
  const { budget, exports } = await guest(run(call.repeat(20), `${HOST} (table funcref (elem $work))`), undefined, {
    work: () => budget.charge(++calls * 1e12),
  })
  expect(exports.run).toThrow(WebAssembly.RuntimeError)
  expect([calls, budget.exhausted]).toEqual([1, 'fuel'])
  expect(budget.fuelUsed - 1e12).toBeLessThan(100)
})

test('stop() in an import gets past catch_all', async () => {
  const { budget, exports } = await guest(run('(block (try_table (catch_all 0) (call $work)))', HOST), undefined, {
    work: () => budget.stop(),
  })
  expect(exports.run).toThrow(WebAssembly.RuntimeError)
})

test('an onSlice that throws stops the guest, past catch_all', async () => {
  const reason = new Error('broken')
  const { budget, exports } = await guest(run('(block (try_table (catch_all 0) (loop (br 0))))'), {
    onSlice: () => {
      throw reason
    },
  })
  expect(exports.run).toThrow(WebAssembly.RuntimeError)
  expect(budget).toMatchObject({ stopped: true, stopReason: reason })
})

test('a stop holds until the next call begins', async () => {
  let proceed = false
  const { budget, exports } = await guest(`${run(spin(1e6))} (func (export "quick") nop)`, { onSlice: () => proceed })
  expect(exports.run).toThrow(WebAssembly.RuntimeError)
  proceed = true
  expect(exports.quick).toThrow(WebAssembly.RuntimeError)
  budget.begin(1e7, 0)
  exports.run()
  expect(budget.stopped).toBe(false)
})

test('a loop in a start function ends with its allowance', async () => {
  const budget = new Budget({ fuel: Infinity, memory: 0 })
  const module = await compile(`${run('(loop (br 0))')} (start $run)`)
  await expect(budget.instantiate(module)).rejects.toThrow(WebAssembly.RuntimeError)
  expect(budget).toMatchObject({ exhausted: 'fuel', inAllowance: false })
  expect(budget.fuelUsed - ALLOWANCE).toBeGreaterThan(0)
  expect(budget.fuelUsed - ALLOWANCE).toBeLessThan(3 * SLICE)
})

test('a function left in a table by an instantiation that failed is still metered', async () => {
  const { budget, exports } = await guest(run('(call_indirect (i32.const 0))', '(table (export "table") 1 funcref)'), {
    fuel: 1e5,
  })
  const module = await compile(`(import "first" "table" (table 1 funcref)) (memory 0)
    (func $loop (loop (br 0))) (elem (i32.const 0) $loop) (data (i32.const 1) "out of bounds")`)
  expect(() => budget.link(module, { first: exports })).toThrow(WebAssembly.RuntimeError)
  expect(exports.run).toThrow(WebAssembly.RuntimeError)
  expect(budget.exhausted).toBe('fuel')
})

test('many instances draw on the same fuel', async () => {
  const { budget, exports } = await guest(run(''), { fuel: 5e6 })
  const link = await compile(run(`${spin(100)} (call $work)`, HOST))
  let last = exports
  for (let count = 0; count < 50; count++)
    last = budget.link(link, { host: { work: last.run } }).instance.exports as Exports
  const outer = budget.link(await compile(run('(loop (call $work) (br 0))', HOST)), { host: { work: last.run } })
  expect(outer.instance.exports.run).toThrow(WebAssembly.RuntimeError)
  expect(budget.fuelUsed).toBeGreaterThan(5e6)
  expect(budget.fuelUsed).toBeLessThan(5e6 + 100)
})
