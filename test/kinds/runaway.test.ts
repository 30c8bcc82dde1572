import { describe, expect, test } from 'vitest'
import { RUNAWAY_LIMITS, RUNAWAYS } from '../../host/fuzz/isolation/guests/runaways.ts'
import { allocator, componentOf } from '../support/guest.ts'
import { PLACEMENTS, testHost } from '../support/host.ts'
import { extismGuest } from './guests.ts'

/** The runaways that need nothing of the plugin contract, with the test of their input taken off. */
const CORE = RUNAWAYS.filter(
  ([, { invoke, realloc, postReturn }]) => !realloc && !postReturn && !/\$call|return /.test(invoke),
).map(([name, { invoke, ...parts }, code]) => [
  name,
  { ...parts, run: invoke.slice(invoke.indexOf('(then') + 5, -2) },
  code,
])

const catching = (body) => `(loop $again (block $caught (try_table (catch_all $caught) ${body})) (br $again))`
const block = (length) => `(call $alloc (i64.const ${length}))`

const EXTISM = [
  ['a loop of host calls around catch_all', { run: catching('(drop (call $input_length))') }, 'out-of-fuel'],
  ['blocks without end', { run: catching(`(drop ${block(1e6)})`) }, 'out-of-memory'],
  ['empty blocks without end', { run: `(loop (drop ${block(0)}) (br 0))` }, 'out-of-memory'],
  ['a block of negative length', { run: `(drop ${block(-1)})` }, 'out-of-memory'],
  ['a flood of logs', { run: `(loop (call $log_info ${block(100)}) (br 0))` }, 'out-of-fuel'],
  ['a huge variable', { run: `(call $var_set ${block(1)} ${block(2e6)})` }, 'failed'],
  ['a store out of range', { run: '(call $store_u64 (i64.const -8) (i64.const 1))' }, 'trap'],
  ['an output out of range', { run: `(call $output_set ${block(1)} (i64.const 9000000))` }, 'trap'],
  ['a pointer out of range in a host call', { run: '(call $log_info (i64.const 7))' }, 'trap'],
  ['a huge output', { run: `(call $output_set ${block(17e6)} (i64.const 17000000))` }, 'too-large'],
]

const returning = (pointer, length) =>
  `(i32.store (i32.const 0) (i32.const ${pointer})) (i32.store (i32.const 4) (i32.const ${length}))`
const ARMED = '(global $armed (mut i32) (i32.const 0))'
const ARM = '(global.set $armed (i32.const 1))'
const SPIN = '(loop (br_if 0 (global.get $armed)))'
/** A thousand strings, each of them the same 60,000 bytes. */
const ALIASED = `(loop (i64.store offset=8 (local.get $at) (i64.const ${(60_000n << 32n) + 65_536n}))
  (br_if 0 (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 8))) (i32.const 8000)))) ${returning(8, 1000)}`

const WIT = [
  ['a loop in post-return', { declarations: ARMED, run: ARM, postReturn: SPIN }, 'out-of-fuel'],
  [
    'a loop in cabi_realloc',
    { declarations: ARMED, run: `${ARM} (call $name (i32.const 8))`, realloc: SPIN },
    'out-of-fuel',
  ],
  [
    'a loop of host calls around catch_all',
    { run: catching('(call $name (i32.const 8)) (call $free)') },
    'out-of-fuel',
  ],
  ['a result out of range', { run: '(return (i32.const -4))' }, 'trap'],
  ['a pointer out of range', { run: returning(0x7000_0000, 1) }, 'trap'],
  [
    'bad UTF-8',
    {
      run: `(i64.store (i32.const 8) (i64.const 0x100000010)) (i32.store (i32.const 16) (i32.const 255)) ${returning(8, 1)}`,
    },
    'trap',
  ],
  ['lists that share their bytes', { memory: '2', run: ALIASED }, 'too-large'],
]

const component = ({ run = '', declarations = '', memory = '1', realloc, postReturn = '' }) =>
  componentOf(
    `(module (import "$root" "name" (func $name (param i32))) (memory (export "memory") ${memory})
      (func (export "run") (param $armed i32) (result i32) (local $at i32) (if (local.get $armed) (then ${run})) (i32.const 0))
      (func (export "cabi_post_run") (param i32) ${postReturn})
      ${declarations} ${allocator(16_384, realloc)})`,
    'package test:wild; world wild { import name: func() -> string; export run: func(armed: bool) -> list<string>; }',
  )

const KINDS = {
  extism: {
    guests: [...CORE, ...EXTISM],
    build: ({ run = '', ...parts }) => extismGuest({ ...parts, run: `(if (call $armed) (then ${run}))` }),
    armed: 'go',
    calm: ['', null],
  },
  component: { guests: [...CORE, ...WIT], build: component, armed: { armed: true }, calm: [{ armed: false }, []] },
}

describe.each(PLACEMENTS.flatMap((placement) => Object.keys(KINDS).map((kind) => [kind, placement])))(
  '%s, %s',
  { timeout: 30_000 },
  (kind, placement) => {
    const { guests, build, armed, calm } = KINDS[kind]

    async function load(parts, limits = RUNAWAY_LIMITS) {
      const host = await testHost()
      await host.use({ name: 'names', version: '1.0.0', start: (ctx) => ctx.provide('name', () => 'Ada') })
      return host.load(await build(parts), { placement, limits, grant: 'all' })
    }

    test.each(guests)('%s ends in a fault, and the next call works', async (_, parts, code) => {
      const plugin = await load(parts, { ...RUNAWAY_LIMITS, fuel: code === 'out-of-fuel' ? 2e7 : 2e8 })
      await expect(plugin.call('run', armed)).rejects.toMatchObject({ code })
      expect(await plugin.call('run', calm[0])).toEqual(calm[1])
    })

    test('a loop with all the fuel in the world runs out of time', async () => {
      const plugin = await load({ run: '(loop (br 0))' }, { fuel: 'none' })
      await expect(plugin.call('run', armed, { limits: { timeout: 50 } })).rejects.toMatchObject({ code: 'timeout' })
    })

    test.each([
      ['a loop in a start function', { declarations: '(func $s (loop (br 0))) (start $s)' }, 'out-of-fuel'],
      ['recursion in a start function', { declarations: '(func $s (call $s)) (start $s)' }, 'trap'],
      ['a loop in _initialize', { declarations: '(func (export "_initialize") (loop (br 0)))' }, 'out-of-fuel'],
      ['memory declared past the limit', { memory: '1000' }, 'out-of-memory'],
      ['a table declared past the limit', { declarations: '(table 9000000 funcref)' }, 'out-of-memory'],
    ])('%s fails to load', async (_, parts, code) => {
      await expect(load(parts)).rejects.toMatchObject({ code })
    })
  },
)
