import { parse } from '@bytecodealliance/jco-transpile/wasm-tools'
import { describe, expect, test } from 'vitest'
import { ALLOWANCE, Budget, SLICE } from '../../../host/meter/index.ts'
import type { RawBinding, RawExport } from '../../../host/sandbox/component/binding.ts'
import { guest } from '../../support/guest.ts'
import { instantiate, MODES } from './instance.ts'

const INPUT = { tag: 'json', val: '[1]' }
const LOOP = '(loop (br 0))'
const spin = (turns: number): string => `
  (i32.store (i32.const 0) (i32.const ${turns}))
  (loop (i32.store (i32.const 0) (i32.sub (i32.load (i32.const 0)) (i32.const 1))) (br_if 0 (i32.load (i32.const 0))))`

describe.each(MODES)('with suspend $suspend', ({ suspend }) => {
  const budgetOf = (fuel: number, onSlice?: () => Promise<boolean>): Budget =>
    new Budget({ fuel, memory: 2 ** 26, suspend, onSlice })

  test('a driver can work in core values alone', async () => {
    const call: RawBinding = {
      raw:
        (memory) =>
        (name: number, length: number, _tag: number, _at: number, _size: number, result: number): void => {
          const answer = memory.writeString(JSON.stringify(memory.string(name, length)))
          for (const [index, word] of [0, 1, answer, memory.written].entries()) memory.setU32(result + 4 * index, word)
        },
    }
    const bytes = await guest('(return (call $call (local.get $name) (local.get $name_length) (input)))')
    const { exports } = instantiate(bytes, { budget: budgetOf(1e6), suspend, imports: { call } })
    const { core, memory, postReturn } = exports[1].raw as RawExport
    const result = await core(memory.writeString('größe'), memory.written, 0, 0, 0)
    expect(memory.string(memory.u32(result + 8), memory.u32(result + 12))).toBe('"größe"')
    postReturn(result)
  })

  test.each([
    ['a start function', { start: LOOP }],
    ['cabi_realloc', { realloc: LOOP }],
    ['post-return', { postReturn: LOOP }],
  ])('a loop in %s ends with its allowance', async (_, parts) => {
    const budget = budgetOf(1e10)
    const call = guest(parts).then((bytes) => instantiate(bytes, { budget, suspend }).call('invoke', 'name', INPUT))
    await expect(call).rejects.toThrow(WebAssembly.RuntimeError)
    expect(budget.exhausted).toBe('fuel')
    expect(budget.fuelUsed).toBeLessThan(ALLOWANCE + 3 * SLICE)
  })

  test.each([
    ['start functions', '(start $spin)', '(core instance (instantiate $M))'.repeat(30)],
    ['the allocations for one value', '', ''],
  ])('%s share one allowance', async (_, start, more) => {
    const bytes = await parse(`(component
      (core module $M (memory (export "memory") 1) (func $spin ${spin(1e6)}) ${start}
        (func (export "realloc") (param i32 i32 i32 i32) (result i32) (call $spin) (i32.const 8))
        (func (export "take") (param i32 i32)))
      (core instance $m (instantiate $M)) ${more}
      (func (export "take") (param "x" (list string))
        (canon lift (core func $m "take") (memory (core memory $m "memory")) (realloc (core func $m "realloc")))))`)
    const budget = budgetOf(1e10)
    const call = async (): Promise<unknown> => instantiate(bytes, { budget, suspend }).call('take', Array(30).fill(''))
    await expect(call()).rejects.toThrow(WebAssembly.RuntimeError)
    expect(budget.exhausted).toBe('fuel')
  })

  test('a start function may call the host', async () => {
    const topics: string[] = []
    const emit = { call: (topic: string) => topics.push(topic) && { tag: 'ok' } }
    const bytes = await guest({ start: '(drop (call $emit (text "started") (json "1")))' })
    instantiate(bytes, { budget: budgetOf(1e6), suspend, imports: { emit } })
    expect(topics).toEqual(['started'])
    if (!suspend) return
    const imports = { emit: { ...emit, waits: true } }
    expect(() => instantiate(bytes, { budget: budgetOf(1e6), suspend, imports })).toThrow('from a start function')
  })

  test.each([
    ['in a loop', '(loop (call $take (i32.const 0) (i32.const 65536)) (br 0))'],
    [
      'through a table, as a deep stack unwinds',
      `(if (i32.lt_u (global.get $depth) (i32.const 2000))
         (then (global.set $depth (i32.add (global.get $depth) (i32.const 1))) (call $run)))
       (call_indirect (param i32 i32) (i32.const 0) (i32.const 65536) (i32.const 0))`,
    ],
  ])('a guest that has the host copy its memory %s runs out of fuel', async (_, body) => {
    const bytes = await parse(`(component
      (import "take" (func $take (param "x" (list u8))))
      (core module $M (memory (export "memory") 1))
      (core instance $m (instantiate $M))
      (core func $take (canon lower (func $take) (memory (core memory $m "memory"))))
      (core module $G (import "" "take" (func $take (param i32 i32)))
        (table funcref (elem $take)) (global $depth (mut i32) (i32.const 0)) (func $run (export "run") ${body}))
      (core instance $g (instantiate $G (with "" (instance (export "take" (func $take))))))
      (func (export "run") (canon lift (core func $g "run"))))`)
    const budget = budgetOf(100 * 65536)
    let copies = 0
    const call = instantiate(bytes, { budget, suspend, imports: { take: { call: () => copies++ } } }).call('run')
    await expect(call).rejects.toThrow(WebAssembly.RuntimeError)
    expect(budget.exhausted).toBe('fuel')
    expect(copies).toBeOneOf([99, 100])
  })

  test.runIf(suspend)('an inner component gives up the thread between slices', async () => {
    const bytes = await parse(`(component
      (core module $M (memory 1) (func (export "spin") ${spin(2e6)}))
      (component $Inner (core instance $m (instantiate $M)) (func (export "spin") (canon lift (core func $m "spin"))))
      (instance $inner (instantiate $Inner))
      (core func $spin (canon lower (func $inner "spin")))
      (core module $G (import "" "spin" (func $spin)) (func (export "run") (result i32) (call $spin) (i32.const 7)))
      (core instance $g (instantiate $G (with "" (instance (export "spin" (func $spin))))))
      (func (export "run") (result u8) (canon lift (core func $g "run"))))`)
    let turns = 0
    const budget = budgetOf(1e9, () => new Promise((go) => setImmediate(() => go(++turns > 0))))
    expect(await instantiate(bytes, { budget, suspend }).call('run')).toBe(7)
    expect(turns).toBe(Math.floor(budget.fuelUsed / SLICE))
    expect(turns).toBeGreaterThan(3)
  })
})
