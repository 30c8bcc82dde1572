import { parse } from '@bytecodealliance/jco-transpile/wasm-tools'
import { describe, expect, test } from 'vitest'
import { guest } from '../../support/guest.ts'
import { type Instance, instantiate, MODES, Tally } from './instance.ts'

const NIL = { tag: 'json', val: 'null' }

/** Its export returns, and its import is passed, the one value that is at address 8, after `body` has run. */
function passing(type: string, words: number[], { body = '', encoding = 'utf8' } = {}): Promise<Uint8Array> {
  const stores = words.map((word, index) => `(i32.store (i32.const ${8 + 4 * index}) (i32.const ${word}))`).join(' ')
  const options = `(memory (core memory $m "memory")) string-encoding=${encoding}`
  return parse(`(component
    (import "take" (func $take (param "x" (list ${type}))))
    (core module $M (memory (export "memory") 320))
    (core instance $m (instantiate $M))
    (core func $take (canon lower (func $take) ${options}))
    (core module $G
      (import "m" "memory" (memory 1))
      (import "h" "take" (func $take (param i32 i32)))
      (func $fill (local $at i32) ${stores} ${body})
      (func (export "return") (result i32) (call $fill) (i32.const 8))
      (func (export "pass") (call $fill) (call $take (i32.load (i32.const 8)) (i32.load (i32.const 12)))))
    (core instance $g (instantiate $G (with "m" (instance $m)) (with "h" (instance (export "take" (func $take))))))
    (func (export "return") (result (list ${type})) (canon lift (core func $g "return") ${options}))
    (func (export "pass") (canon lift (core func $g "pass"))))`)
}

/** Writes the same pointer and length again and again, from address 16 on. */
function aliases(count: number, pointer: number, length: number): { body: string } {
  return {
    body: `(loop $each
      (i32.store offset=16 (local.get $at) (i32.const ${pointer}))
      (i32.store offset=20 (local.get $at) (i32.const ${length}))
      (br_if $each (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 8))) (i32.const ${8 * count}))))`,
  }
}

const END = 320 * 65536
const take = { take: { call: (): void => {} } }

describe.each(MODES)('with suspend $suspend', ({ suspend }) => {
  test.each([
    ['a list that begins past the end', 'u8', [END + 1, 0], {}, 'trap', 'out of bounds'],
    ['a list that ends past the end', 'u8', [END - 1, 2], {}, 'trap', 'out of bounds'],
    ['a pointer and a length that wrap around', 'u8', [-8, 16], {}, 'trap', 'out of bounds'],
    ['a size that wraps around', 'u64', [16, 2 ** 29], {}, 'trap', 'out of bounds'],
    ['a list that is not aligned', 'u32', [18, 1], {}, 'trap', 'not aligned'],
    ['a string of negative length', 'string', [16, 1, 32, -1], {}, 'trap', 'out of bounds'],
    ['bad UTF-8', 'string', [16, 1, 24, 2, 0x28c3], {}, 'trap', 'not valid UTF-8'],
    ['a lone surrogate', 'string', [16, 1, 24, 1, 0xd800], { encoding: 'utf16' }, 'trap', 'not valid UTF-16'],
    ['UTF-16 at an odd address', 'string', [16, 1, 25, 1], { encoding: 'utf16' }, 'trap', 'not aligned'],
    [
      'tagged UTF-16 past the end',
      'string',
      [16, 1, END - 2, 2 ** 31 + 2],
      { encoding: 'latin1+utf16' },
      'trap',
      'out of bounds',
    ],
    ['a surrogate as a char', 'char', [16, 1, 0xdfff], {}, 'trap', 'as a char'],
    ['a char past Unicode', 'char', [16, 1, 0x110000], {}, 'trap', 'as a char'],
    ['a case that is not there', '(option u32)', [16, 1, 2], {}, 'trap', 'case 2'],
    ['too many bytes', 'u8', [0, 2 ** 24 + 1], {}, 'too-large', '16 MiB'],
    ['too many empty byte arrays', '(list u8)', [16, 200_001], {}, 'too-large', '1,000,000 items'],
    ['too many items', 'bool', [0, 1_000_001], {}, 'too-large', '1,000,000 items'],
    ['lists that share their bytes', '(list u8)', [16, 1000], aliases(1000, 0, 2 ** 20), 'too-large', '16 MiB'],
    ['strings that share their bytes', 'string', [16, 1000], aliases(1000, 2 ** 16, 2 ** 20), 'too-large', '16 MiB'],
    [
      'lists of lists that are each other',
      '(list (list (list (list u8))))',
      [16, 1000],
      aliases(1000, 16, 1000),
      'too-large',
      'more than',
    ],
    [
      'empty values without end',
      '(list (list string))',
      [16, 1000],
      aliases(1000, 2 ** 16, 10_000),
      'too-large',
      'items',
    ],
  ])('%s ends in a fault, returned or passed', async (_, type, words, options, code, message) => {
    const bytes = await passing(type, words, options)
    for (const name of ['return', 'pass']) {
      const call = instantiate(bytes, { suspend, imports: take }).call(name)
      await expect(call).rejects.toMatchObject({ code, message: expect.stringContaining(message) })
    }
  })

  const calling = { call: { call: () => ({ tag: 'ok', val: NIL }) } }
  const invoke = (instance: Instance): Promise<unknown> => instance.call('invoke', 'name', NIL)

  test.each([
    ['a result past the end', { invoke: '(return (i32.const 65532))' }, 'out of bounds'],
    ['a result that is not aligned', { invoke: '(return (i32.const 2))' }, 'not aligned'],
    ['an allocation past the end', { realloc: '(return (i32.const -2))' }, 'out of bounds'],
    [
      'a place for a result past the end',
      { invoke: '(call $host_call (text "a") (input) (i32.const -4)) ;; $call ' },
      'out of bounds',
    ],
    ['an import called from cabi_realloc', { realloc: '(drop (call $call (text "a") (json "1")))' }, 'may call none'],
    ['an import called after the return', { postReturn: '(drop (call $call (text "a") (json "1")))' }, 'may call none'],
  ])('%s is a trap, and the instance is not entered again', async (_, parts, message) => {
    const instance = instantiate(await guest(parts), { suspend, imports: calling })
    await expect(invoke(instance)).rejects.toMatchObject({ code: 'trap', message: expect.stringContaining(message) })
    expect(() => instance.exports[0].call('init', NIL)).toThrow('entered again')
  })

  // Node 20 has only the older form of exceptions.
  test.runIf(MODES.length > 1)("a guest cannot catch the host's error", async () => {
    const bytes = await guest('(block $caught (try_table (catch_all $caught) (drop (call $call (text "a") (input)))))')
    const error = new Error('the host failed')
    const call = (): Promise<never> => {
      if (suspend) return Promise.reject(error)
      throw error
    }
    await expect(invoke(instantiate(bytes, { suspend, imports: { call: { call, waits: true } } }))).rejects.toBe(error)
  })
})

test('lifting is charged for each copy that it makes', async () => {
  const budget = new Tally()
  const bytes = await passing('(list u8)', [16, 100], aliases(100, 0, 10_000))
  await instantiate(bytes, { budget, imports: take }).call('pass')
  expect(budget.fuel).toBeGreaterThan(100 * 10_000)
  expect(budget.fuel).toBeLessThan(2 * 100 * 10_000)
})

test('lifted bytes are not a view of memory', async () => {
  const lifted = await instantiate(await passing('u8', [16, 1, 7]), { imports: take }).call('return')
  expect([...new Uint8Array((lifted as Uint8Array).buffer)]).toEqual([7])
})
