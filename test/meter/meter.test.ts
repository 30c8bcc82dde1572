import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { parse } from '@bytecodealliance/jco-transpile/wasm-tools'
import { describe, MeterError, meter } from 'mortise/meter'
import { expect, test } from 'vitest'
import { controlFlow } from '../../host/fuzz/isolation/meter/programs.ts'
import { Random } from '../../host/fuzz/random.ts'
import { guest } from './guest.ts'

test.each([
  ['(memory 1 1 shared)', 'shared memory'],
  ['(memory i64 1)', '64-bit memory'],
  ['(table i64 1 funcref)', '64-bit tables'],
  ['(memory 1 (pagesize 1))', 'custom page sizes'],
  ['(func atomic.fence)', 'atomic instructions'],
  ['(func (param v128) (drop (i32x4.relaxed_trunc_f32x4_s (local.get 0))))', 'relaxed SIMD'],
  ['(type (struct))', 'GC types'],
  ['(func (param anyref))', 'GC types'],
  ['(func (drop (ref.i31 (i32.const 0))))', 'GC types'],
  ['(type (func)) (func (export "f") (call_ref 0 (ref.func 0)))', 'typed function references'],
  ['(table 1 exnref)', 'a table of exceptions'],
  ['(tag (param exnref))', 'an exception that holds another'],
  [`(tag (param ${'i32 '.repeat(33)}))`, 'an exception of more than 32 values'],
  ['(import "mortise:meter" "ask" (func))', 'a name that starts with mortise:meter'],
  ['(import "other" "mortise:meter/fill" (func))', 'a name that starts with mortise:meter'],
  ['(func (export "mortise:meter/start"))', 'a name that starts with mortise:meter'],
  // Each of these would name something of the meter's once it had been added.
  ['(func (global.set 0 (i32.const 9)))', 'not valid'],
  ['(func (loop (local.set 0 (i32.const 9))))', 'not valid'],
  ['(func (call 1))', 'not valid'],
  // The engine has all of these features, so none of them takes the blame.
  [
    '(memory 1) (memory 1) (global i32 (i32.add (i32.const 1) (i32.const 1))) (global i32 (global.get 0)) (func (try_table) (return_call 9))',
    'not valid',
  ],
])('%s is refused for %s', async (fields, reason) => {
  const bytes = await parse(`(module ${fields})`)
  expect(() => meter(bytes)).toThrow(MeterError)
  expect(() => meter(bytes)).toThrow(reason)
})

test.each([
  ['an empty file', async () => new Uint8Array(), 'not a WebAssembly module'],
  ['text', async () => Buffer.from('(module)'), 'not a WebAssembly module'],
  ['a component', () => parse('(component)'), 'a component, not a core module'],
  ['a truncated module', async () => (await parse('(module (func nop))')).slice(0, -1), 'ends too early'],
  ['an unknown opcode', async () => (await parse('(module (func nop))')).with(-2, 0xee), 'unknown opcode 0xee'],
  ['a metered module', async () => meter(await parse('(module)')), 'already metered'],
])('%s is refused', async (_, make, reason) => {
  const bytes = await make()
  expect(() => meter(bytes)).toThrow(reason)
})

test('a damaged module gives a MeterError, or a valid module', async () => {
  let [refused, state] = [0, 1]
  const below = (bound: number): number => {
    state = (state * 48271) % 0x7fffffff
    return state % bound
  }
  for (let seed = 0; seed < 20; seed++) {
    const bytes = await parse(controlFlow(new Random(seed), 'try_table'))
    for (let round = 0; round < 100; round++) {
      // Half of the damage goes to the declarations, which come first.
      const damaged = bytes.with(below(round % 2 ? bytes.length : 100), below(256))
      try {
        new WebAssembly.Module(meter(damaged))
      } catch (error) {
        expect(error).toBeInstanceOf(MeterError)
        refused++
      }
    }
  }
  expect(refused).toBeGreaterThan(1000)
})

test.each([
  ['blocks nested deeply', `(func ${'block '.repeat(100_000)} ${'(br_if 0 (i32.const 0)) end '.repeat(100_000)})`],
  ['a long chain of calls', `${Array.from({ length: 100_000 }, (_, n) => `(func call ${n + 1})`).join('')} (func)`],
])('%s do not overflow the stack', async (_, fields) => {
  expect(WebAssembly.validate(meter(await parse(`(module ${fields})`)))).toBe(true)
})

test('a stack trace names the right functions', async () => {
  const { exports } = await guest(
    `(import "host" "work" (func $work)) (func $unused) (func $inner unreachable) (func $middle (call $inner))
     (func $outer (export "run") (call $middle))`,
    {},
    { work: () => {} },
  )
  expect(exports.run).toThrow(
    expect.objectContaining({ stack: expect.stringMatching(/at inner .*\n.*at middle .*\n.*at outer /) }),
  )
})

test('the older exception instructions work as before', async () => {
  const { exports } = await guest(`(tag $tag (param i32))
    (func (export "run") (param i32) (result i32)
      try (result i32)
        try try local.get 0 if local.get 0 throw $tag end delegate 0 catch_all rethrow 0 end
        i32.const -1
      catch $tag
      end)`)
  expect([exports.run(0), exports.run(7)]).toEqual([-1, 7])
})

test('an ArrayBuffer, or a view into a larger one, is as good as the bytes', async () => {
  const bytes = await parse('(module (func (export "f")))')
  expect(meter(bytes.slice().buffer)).toEqual(meter(bytes))
  expect(meter(Uint8Array.of(9, ...bytes, 9).subarray(1, -1))).toEqual(meter(bytes))
})

test('describe gives imports and exports with their types', async () => {
  const bytes = await parse(`(module
    (import "a" "f" (func (param i64 f32) (result v128))) (import "a" "g" (global (mut f64))) (export "again" (func 0))
    (memory (export "memory") 1 2) (table (export "table") 3 externref) (tag (export "tag") (param i32)))`)
  const type = { params: ['i64', 'f32'], results: ['v128'] }
  expect(describe(bytes)).toEqual({
    imports: [
      { module: 'a', name: 'f', kind: 'function', type },
      { module: 'a', name: 'g', kind: 'global', type: { value: 'f64', mutable: true } },
    ],
    exports: [
      { name: 'again', kind: 'function', type },
      { name: 'memory', kind: 'memory', type: { minimum: 1, maximum: 2 } },
      { name: 'table', kind: 'table', type: { element: 'externref', minimum: 3 } },
      { name: 'tag', kind: 'tag', type: { params: ['i32'], results: [] } },
    ],
  })
})

test("the manual's example prints what it says", () => {
  const [, example] = /```js\n(.*?)```/s.exec(readFileSync(new URL('../../docs/meter.md', import.meta.url), 'utf8'))
  const printed = execFileSync(process.execPath, ['--input-type=module', '--eval', example], { encoding: 'utf8' })
  expect(printed.trim()).toBe(/console\.log.*\/\/ (.*)/.exec(example)[1])
})
