import { MemoryLimitError, MeterError } from 'mortise/meter'
import { expect, test } from 'vitest'
import { compile, type Exports, guest, PAGE } from './guest.ts'

/** `set` writes its argument to all of the state, and `read` gives it all back as bits. */
const stateful = (change = ''): string => `
  (memory $a 1) (memory $b 1) (table 2 funcref) (data $bytes "x") (elem $functions func $set)
  (global $i (mut i32) (i32.const 0)) (global $l (mut i64) (i64.const 0)) (global $f (mut f32) (f32.const 0))
  (global $d (mut f64) (f64.const 0)) (global $v (mut v128) (v128.const i64x2 0 0)) (global $r (mut funcref) (ref.null func))
  (func $set (export "set") (param $bits i64)
    (i64.store $a (i32.const 0) (local.get $bits)) (i64.store $b (i32.const 65528) (local.get $bits))
    (global.set $i (i32.wrap_i64 (local.get $bits))) (global.set $l (local.get $bits))
    (global.set $f (f32.reinterpret_i32 (global.get $i))) (global.set $d (f64.reinterpret_i64 (local.get $bits)))
    (global.set $v (i64x2.replace_lane 1 (i64x2.splat (local.get $bits)) (i64.rotl (local.get $bits) (i64.const 7)))))
  (func (export "read") (result i64 i64 i32 i64 i32 i64 i64 i64 i32)
    (i64.load $a (i32.const 0)) (i64.load $b (i32.const 65528)) (global.get $i) (global.get $l)
    (i32.reinterpret_f32 (global.get $f)) (i64.reinterpret_f64 (global.get $d))
    (i64x2.extract_lane 0 (global.get $v)) (i64x2.extract_lane 1 (global.get $v)) (memory.size $b))
  (func (export "change") ${change})`

/** A signalling NaN as either kind of float. */
const NAN_BITS = 0xfff0_0001_ff80_0001n
const GROW = '(drop (memory.grow $b (i32.const 2)))'

test('restore puts back every memory and global of every instance, bit for bit, again and again', async () => {
  const { budget, exports } = await guest(stateful())
  const all = [exports, budget.link(await compile(stateful())).instance.exports as Exports]
  for (const [index, { set }] of all.entries()) set(NAN_BITS + BigInt(index))
  const before = all.map(({ read }) => read())
  const snapshot = budget.snapshot()
  for (const bits of [1n, 2n]) {
    for (const { set } of all) set(bits)
    expect(budget.restore(snapshot)).toBe(true)
    expect(all.map(({ read }) => read())).toEqual(before)
  }
})

test.each([
  [GROW, true],
  ['(drop (table.grow (ref.null func) (i32.const 1)))', false],
  ['(table.set (i32.const 0) (ref.func $set))', false],
  ['(table.fill (i32.const 0) (ref.func $set) (i32.const 1))', false],
  ['(table.copy (i32.const 0) (i32.const 1) (i32.const 1))', false],
  ['(table.init $functions (i32.const 0) (i32.const 0) (i32.const 1))', false],
  ['(global.set $r (ref.func $set))', false],
  ['(data.drop $bytes)', false],
  ['(elem.drop $functions)', false],
])('there is no way back from %s', async (change, adoptable) => {
  const { budget, exports } = await guest(stateful(change))
  const before = budget.snapshot()
  exports.change()
  exports.set(5n)
  const state = exports.read()
  expect(budget.restore(before)).toBe(false)
  expect(exports.read()).toEqual(state)
  const after = budget.snapshot()
  expect([budget.restore(after), after.adoptable]).toEqual([true, adoptable])
})

test('a new instance adopts a copy of a snapshot, and grows to fit it', async () => {
  const [first, second] = [await guest(stateful(GROW)), await guest(stateful(GROW))]
  first.exports.change()
  first.exports.set(NAN_BITS)
  second.budget.adopt(structuredClone(first.budget.snapshot()))
  expect(second.exports.read()).toEqual(first.exports.read())
  expect(second.budget.memoryUsed).toBe(first.budget.memoryUsed)
})

test.each([
  ['is of another module', GROW, '(memory 1) (memory 1)', 16, MeterError],
  ['lacks a change to a segment', '(data.drop $bytes)', stateful(), 16, MeterError],
  ['is past the limit', GROW, stateful(), 3, MemoryLimitError],
])('a snapshot that %s is not adopted', async (_, change, fields, pages, error) => {
  const [first, second] = [await guest(stateful(change)), await guest(fields, { memory: pages * PAGE })]
  first.exports.change()
  expect(() => second.budget.adopt(first.budget.snapshot())).toThrow(error)
})
