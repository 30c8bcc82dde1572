// Guests that try to outlast, outgrow or confuse their host. Each misbehaves only when its input is `true`.
import type { GuestParts } from './assemble.ts'

/** The input `true`, in MessagePack. Any other input is echoed. */
const when = (body: string): string =>
  `(if (i32.eq (i32.load8_u (local.get $pointer)) (i32.const 0xc3)) (then ${body}))`

const growOrTrap = (grow: string): string => when(`(loop (br_if 0 (i32.ne ${grow} (i32.const -1)))) unreachable`)
const returning = (tag: number, pointer: number, length: number): string =>
  when(`(return (call $ok (i32.const ${tag}) (i32.const ${pointer}) (i32.const ${length})))`)

/** A name, the guest, and the code of the fault that it must end in. */
export const RUNAWAYS: [string, GuestParts, string][] = [
  ['a loop in an export', { invoke: when('(loop (br 0))') }, 'out-of-fuel'],
  [
    'a loop in cabi_realloc',
    {
      declarations: '(global $armed (mut i32) (i32.const 0))',
      realloc: '(loop (br_if 0 (global.get $armed)))',
      invoke: when('(global.set $armed (i32.const 1)) (drop (call $call (text "clock.now") (input)))'),
    },
    'out-of-fuel',
  ],
  [
    'a loop in post-return',
    {
      declarations: '(global $armed (mut i32) (i32.const 0))',
      invoke: when('(global.set $armed (i32.const 1))'),
      postReturn: '(loop (br_if 0 (global.get $armed)))',
    },
    'out-of-fuel',
  ],
  [
    'a loop through tail calls',
    { declarations: '(func $ping (return_call $pong)) (func $pong (return_call $ping))', invoke: when('(call $ping)') },
    'out-of-fuel',
  ],
  [
    'a loop around catch_all',
    { invoke: when('(loop $again (block $caught (try_table (catch_all $caught) (loop (br 0)))) (br $again))') },
    'out-of-fuel',
  ],
  [
    'a loop of host calls around catch_all',
    {
      invoke: when(`(loop $again (block $caught (try_table (catch_all $caught)
        (drop (call $call (text "clock.now") (msgpack "\\c0"))) (call $free))) (br $again))`),
    },
    'out-of-fuel',
  ],
  ['endless recursion', { declarations: '(func $deeper (call $deeper))', invoke: when('(call $deeper)') }, 'trap'],
  [
    'a loop of memory.fill',
    { memory: '256', invoke: when('(loop (memory.fill (i32.const 65536) (i32.const 1) (i32.const 16000000)) (br 0))') },
    'out-of-fuel',
  ],
  ['memory grown past the limit', { invoke: growOrTrap('(memory.grow (i32.const 16))') }, 'out-of-memory'],
  [
    'a table grown past the limit',
    { declarations: '(table $t 1 funcref)', invoke: growOrTrap('(table.grow $t (ref.null func) (i32.const 900000))') },
    'out-of-memory',
  ],
  [
    'growth spread over many memories',
    {
      declarations: '(memory $a 0) (memory $b 0) (memory $c 0)',
      invoke: when(
        ['$a', '$b', '$c']
          .map((name) => `(if (i32.lt_s (memory.grow ${name} (i32.const 200)) (i32.const 0)) (then unreachable))`)
          .join(' '),
      ),
    },
    'out-of-memory',
  ],
  ['a result out of range', { invoke: when('(return (i32.const -4))') }, 'trap'],
  ['a pointer out of range', { invoke: returning(0, 0x7000_0000, 4) }, 'trap'],
  ['a length out of range', { invoke: returning(0, 0, -1) }, 'trap'],
  [
    'a pointer out of range in a host call',
    { invoke: when('(drop (call $call (i32.const -16) (i32.const 8) (input)))') },
    'trap',
  ],
  ['a value of no known case', { invoke: returning(7, 0, 1) }, 'trap'],
  ['bad UTF-8', { invoke: when('(return (call $ok (json "\\22\\ff\\fe\\22")))') }, 'trap'],
  ['malformed MessagePack', { invoke: when('(return (call $ok (msgpack "\\93\\01")))') }, 'invalid-output'],
  ['malformed JSON', { invoke: when('(return (call $ok (json "[1,")))') }, 'invalid-output'],
  ['a huge value', { memory: '300', invoke: returning(0, 0, 17 * 2 ** 20) }, 'too-large'],
  ['a huge text', { memory: '300', invoke: returning(1, 0, 17 * 2 ** 20) }, 'too-large'],
  [
    'a deeply nested value',
    { invoke: when(`(memory.fill (i32.const 0) (i32.const 0x91) (i32.const 1000))`) + returning(0, 0, 1001) },
    'too-large',
  ],
  ['an uncaught exception', { declarations: '(tag $oops)', invoke: when('(throw $oops)') }, 'trap'],
]

/** The limits that they are run under. */
export const RUNAWAY_LIMITS = { fuel: 2e8, memory: '32MiB' }
