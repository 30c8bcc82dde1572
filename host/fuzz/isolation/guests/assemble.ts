// Builds components of the `plugin` world from a few lines of WAT.
import { readFileSync } from 'node:fs'
import { shipped } from '../../../author/tools.ts'
import { wasmTools } from '../tools.ts'

/**
 * Each function is given by its body, which may begin with locals. `invoke`, `lifecycle` and `onEvent` have the
 * parameters `$name`, `$name_length`, `$tag`, `$pointer` and `$length`. They may `return` a pointer to a result, and
 * otherwise `invoke` and `onEvent` echo their input, and `lifecycle` returns nil. In any body:
 *
 * - `(text "kv.get")` is a pointer and a length. `(json "[1]")`, `(msgpack "\c0")` and `(input)` are values.
 * - `(call $ok VALUE)`, `(call $nil)` and `(call $fault CODE MESSAGE)` each give a result.
 * - `(call $call NAME VALUE)`, and likewise `$begin`, `$emit` and `$dispatch`, give the host's result, which for
 *   `$call` and `$dispatch` can be returned as it is. `(call $next)` and `(call $cancel TICKET)` go with `$begin`.
 *   Only those that are mentioned are imported.
 * - `(call $named (local.get $name) (local.get $name_length) (text "init"))` compares names.
 * - `(call $free)` frees all that was allocated, the input too. It also happens after each call.
 *
 * The first 1,024 bytes of memory are free for any use.
 */
export interface GuestParts {
  invoke?: string
  lifecycle?: string
  onEvent?: string
  /** Runs before each allocation, with `$align` and `$size`, and may `return` a pointer of its own. */
  realloc?: string
  /** Runs after each call, with `$result`. */
  postReturn?: string
  start?: string
  /** More functions, globals, tables, tags or data. */
  declarations?: string
  /** The limits of its memory, in pages, such as `1 10`. */
  memory?: string
}

export const PLUGIN_WIT = readFileSync(shipped('wit', 'plugin.wit'), 'utf8')
const RESULT = 1024
const ANSWER = 1088
const TEXTS = 1152
const ENTRY = '(param $name i32) (param $name_length i32) (param $tag i32) (param $pointer i32) (param $length i32)'
const ECHO = '(call $ok (input))'

/** The interface of each import, and how many core parameters it has before the pointer to its result. */
const IMPORTS = {
  call: ['registry', 5],
  begin: ['registry', 5],
  next: ['registry', 0],
  emit: ['bus', 5],
  dispatch: ['bus', 5],
} as const

const LIBRARY = `
  (func $ok (param i32 i32 i32) (result i32)
    (i32.store offset=${RESULT} (i32.const 0) (i32.const 0))
    (i32.store offset=${RESULT} (i32.const 4) (local.get 0))
    (i32.store offset=${RESULT} (i32.const 8) (local.get 1))
    (i32.store offset=${RESULT} (i32.const 12) (local.get 2))
    (i32.const ${RESULT}))
  (func $nil (result i32) (call $ok (msgpack "\\c0")))
  (func $fault (param i32 i32 i32 i32) (result i32)
    (drop (call $ok (local.get 0) (local.get 1) (local.get 2)))
    (i32.store offset=${RESULT} (i32.const 0) (i32.const 1))
    (i32.store offset=${RESULT} (i32.const 16) (local.get 3))
    (i32.const ${RESULT}))
  (func $named (param $a i32) (param $left i32) (param $b i32) (param $length i32) (result i32)
    (if (i32.ne (local.get $left) (local.get $length)) (then (return (i32.const 0))))
    (loop $each
      (if (i32.eqz (local.get $left)) (then (return (i32.const 1))))
      (local.set $left (i32.sub (local.get $left) (i32.const 1)))
      (br_if $each (i32.eq
        (i32.load8_u (i32.add (local.get $a) (local.get $left)))
        (i32.load8_u (i32.add (local.get $b) (local.get $left))))))
    (i32.const 0))`

/**
 * A component of the `plugin` world. A string is the body of `invoke`.
 *
 * @example
 * await guest('(loop (br 0))')
 * await guest({ invoke: '(return (call $call (text "kv.get") (input)))', start: '(drop (memory.grow (i32.const 1)))' })
 */
export async function guest(given: GuestParts | string = {}): Promise<Uint8Array> {
  const parts = typeof given === 'string' ? { invoke: given } : given
  const { invoke = '', lifecycle = '', onEvent = '', realloc, postReturn = '', start, declarations = '' } = parts
  const mentions = (name: string): boolean => new RegExp(`\\$${name}[\\s)]`).test(Object.values(parts).join(' '))
  const imports = Object.entries(IMPORTS).filter(([name]) => mentions(name))
  // A core start function runs before the imports are in place, and the component calls `_initialize` after.
  const runStart = imports.length > 0 ? '(export "_initialize" (func $start))' : '(start $start)'
  const entry = (name: string, params: string, body: string): string => `
    (func $${name} (export "mortise:plugin/guest@0.1.0#${name}") ${params} (result i32) ${body})
    (export "cabi_post_mortise:plugin/guest@0.1.0#${name}" (func $post_return))`

  const code = expand(`
    ${imports.map(([name, [from, count]]) => `(import "mortise:plugin/${from}@0.1.0" "${name}" (func $host_${name} (param ${'i32 '.repeat(count + 1)})))`).join('\n')}
    ${mentions('cancel') ? '(import "mortise:plugin/registry@0.1.0" "cancel" (func $cancel (param i32)))' : ''}
    (memory (export "memory") ${parts.memory ?? 1})
    ${imports.map(([name, [, count]]) => answering(name, count)).join('\n')}
    ${LIBRARY}
    ${entry('invoke', ENTRY, `${invoke}\n${ECHO}`)}
    ${entry('lifecycle', ENTRY, `${lifecycle}\n(call $nil)`)}
    ${entry('on-event', `${ENTRY} (param $meta_tag i32) (param $meta i32) (param $meta_length i32)`, `${onEvent}\n${ECHO}`)}
    (func $post_return (param $result i32) ${postReturn}\n(call $free))
    ${start === undefined ? '' : `(func $start ${start}\n) ${runStart}`}
    ${declarations}
    ${allocator('(heap)', realloc)}`)
  return componentOf(`(module ${code})`, PLUGIN_WIT, 'plugin')
}

/** Wraps a core module in WAT as a component of any world. */
export async function componentOf(wat: string, witSource: string, world?: string): Promise<Uint8Array> {
  const { componentEmbed, componentNew, parse } = await wasmTools()
  return componentNew(await componentEmbed({ binary: await parse(wat), witSource, world }))
}

/** WAT for `cabi_realloc` and `$free`: an allocator that hands out memory from `base` up, and grows it as needed. */
export function allocator(base: number | '(heap)', before = ''): string {
  return `
    (global $heap (mut i32) (i32.const ${base}))
    (func $free (global.set $heap (i32.const ${base})))
    (func $realloc (export "cabi_realloc") (param i32 i32) (param $align i32) (param $size i32) (result i32) (local $at i32)
      ${before}
      (local.set $at (i32.and (i32.add (global.get $heap) (i32.const 7)) (i32.const -8)))
      (global.set $heap (i32.add (local.get $at) (local.get $size)))
      (if (i32.ge_u (i32.shr_u (global.get $heap) (i32.const 16)) (memory.size)) (then
        (if (i32.eq (i32.const -1) (memory.grow
          (i32.sub (i32.add (i32.shr_u (global.get $heap) (i32.const 16)) (i32.const 1)) (memory.size))))
          (then unreachable))))
      (local.get $at))`
}

function answering(name: string, count: number): string {
  const args = Array.from({ length: count }, (_, index) => `(local.get ${index})`).join(' ')
  return `(func $${name} (param ${'i32 '.repeat(count)}) (result i32) (call $host_${name} ${args} (i32.const ${ANSWER})) (i32.const ${ANSWER}))`
}

/** Replaces `text`, `json`, `msgpack` and `input`, and `(heap)` with the address where their data ends. */
function expand(source: string): string {
  const tags = { text: '', msgpack: '(i32.const 0)', json: '(i32.const 1)' }
  let data = ''
  let end = TEXTS
  const code = source
    .replaceAll('(input)', '(local.get $tag) (local.get $pointer) (local.get $length)')
    .replace(/\((text|json|msgpack) "((?:[^"\\]|\\.)*)"\)/g, (_, kind: keyof typeof tags, text: string) => {
      const length = Buffer.byteLength(text.replace(/\\([0-9a-f]{2}|.)/gi, '.'))
      data += `\n(data (i32.const ${end}) "${text}")`
      end += length
      return `${tags[kind]} (i32.const ${end - length}) (i32.const ${length})`
    })
  return code.replaceAll('(heap)', String(end)) + data
}
