import { parse, print } from '@bytecodealliance/jco-transpile/wasm-tools'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { link } from '../../../host/sandbox/component/link.ts'
import { isComponent, readComponent } from '../../../host/sandbox/component/read.ts'
import { qualifiedName, signatureOf } from '../../../host/sandbox/component/signature.ts'
import { Fault } from '../../../host/wire/fault.ts'
import { guest } from '../../support/guest.ts'
import { instantiate, Tally } from './instance.ts'

const plugin = await guest('(drop (call $call (text "a") (input))) (drop (call $emit (text "a") (input)))')
const repeat = (count: number, line: (n: number) => string): string =>
  Array.from({ length: count }, (_, n) => line(n)).join('\n')
const refusal = (words: string): unknown =>
  expect.objectContaining({ code: 'invalid-plugin', message: expect.stringContaining(words) })
const CORE =
  '(core module $M (func (export "f")) (func (export "g") (param i32 i32))) (core instance $m (instantiate $M))'

test('a plan lists what a component imports and exports', () => {
  const { plan, modules } = readComponent(plugin)
  expect(plan.imports.map(qualifiedName)).toEqual([
    'mortise:plugin/registry@0.1.0#call',
    'mortise:plugin/bus@0.1.0#emit',
  ])
  expect(plan.exports.map(({ name }) => name)).toEqual(['lifecycle', 'invoke', 'on-event'])
  expect(signatureOf(plan, plan.exports[1])).toContain(
    'func(capability: string, input: variant { msgpack(list<u8>), json(string) }) -> result<',
  )
  expect([plugin, ...modules].map(isComponent)).toEqual([true, false])
})

test('every unmet import is named at once', () => {
  expect(() => instantiate(plugin)).toThrow(
    refusal('mortise:plugin/registry@0.1.0#call, mortise:plugin/bus@0.1.0#emit'),
  )
})

test.each([
  ['as wit-component writes them', /^/, '', 1],
  [
    'with arguments in another order',
    /local.get 0(\s+)local.get 1((?:\s+local.get \d)+\s+i32.const 0\s+call_indirect)/,
    'local.get 1$1local.get 0$2',
    3,
  ],
  ['with a call to another slot', /i32.const 0(\s+call_indirect)/, 'i32.const 1$1', 3],
  ['with slots in another order', /func 0 1\)/, 'func 1 0)', 3],
  ['with a start function', /\(elem /, '(func $start) (start $start) (elem ', 3],
])('a shim and a fixup %s are left out only if they merely forward', async (_, from, to, count) => {
  const { modules, plan } = readComponent(await parse((await print(plugin)).replace(from, to)))
  expect([modules.length, plan.instances.length]).toEqual([count, count])
})

test('core names are only names', async () => {
  const bytes = await parse(`(component
    (core module $A (func (export "__proto__") (result i32) (i32.const 7)))
    (core instance $a (instantiate $A))
    (core module $B (import "__proto__" "__proto__" (func $f (result i32))) (export "\\"\\n\${x}" (func $f)))
    (core instance $b (instantiate $B (with "__proto__" (instance $a))))
    (func (export "run") (result u32) (canon lift (core func $b "\\"\\n\${x}"))))`)
  expect(await instantiate(bytes).call('run')).toBe(7)
})

test('core modules that do not fit together are refused when they are linked', async () => {
  const bytes = await parse(`(component ${CORE}
    (core module $B (import "m" "f" (func (param i64)))) (core instance (instantiate $B (with "m" (instance $m)))))`)
  expect(() => instantiate(bytes)).toThrow(refusal('do not fit together'))
})

test.each([
  ['a stream', '(type (stream u8))', 'uses streams'],
  ['a future', '(type (future u8))', 'uses futures'],
  ['an error context', '(type (list error-context))', 'uses error contexts'],
  ['a list of fixed length', '(type (list u8 4))', 'uses fixed-length lists'],
  ['a map', '(type (map u8 u8))', 'uses maps'],
  ['an async function', '(type (func async))', 'uses async functions'],
  ['an async lift', `${CORE} (func (canon lift (core func $m "f") async))`, 'uses async functions'],
  ['an async built-in', '(core func (canon waitable-set.new))', 'uses async built-ins'],
  ['a value', '(import "v" (value u8))', 'uses values'],
  ['a GC type', '(core module $M (type (struct))) (core instance (instantiate $M))', 'GC types'],
  ['an imported module', '(import "m" (core module))', 'only a composition can supply'],
  [
    'a lift of the wrong core type',
    `${CORE} (func (result u8) (canon lift (core func $m "f")))`,
    '() -> (), where () -> (i32)',
  ],
  ['a string with no memory', `${CORE} (func (param "s" string) (canon lift (core func $m "g")))`, 'the option memory'],
  ['a missing core export', `${CORE} (func (canon lift (core func $m "h")))`, '"h" is missing'],
  [
    'an import under another core type',
    `(import "f" (func $f (param "x" u32))) (core func $f (canon lower (func $f)))
     (core module $M (import "" "f" (func (param externref))))
     (core instance (instantiate $M (with "" (instance (export "f" (func $f))))))`,
    '(externref) -> (), where (i32) -> ()',
  ],
  [
    "a look inside the host's resource",
    '(import "r" (type $r (sub resource))) (core func (canon resource.rep $r))',
    'defined elsewhere',
  ],
  [
    'one resource for another',
    `(import "a" (type $a (sub resource))) (import "b" (type $b (sub resource))) (import "f" (func $f (param "x" (own $a))))
     (component $C (import "t" (type $t (sub resource))) (import "f" (func (param "x" (own $t)))))
     (instance (instantiate $C (with "t" (type $b)) (with "f" (func $f))))`,
    'func(x: own<a>), where func(x: own<b>)',
  ],
  ['a field named __proto__', '(type (record (field "__proto__" u8)))', 'not a kebab-case name'],
  ['types that double', `(type u8) ${repeat(40, (n) => `(type (tuple ${n} ${n}))`)}`, 'parts in one type'],
  ['a very deep type', `(type u8) ${repeat(200, (n) => `(type (list ${n}))`)}`, 'levels in one type'],
  [
    'instances that double',
    `(component $c0) ${repeat(25, (n) => `(component $c${n + 1} (instance (instantiate $c${n})) (instance (instantiate $c${n})))`)} (instance (instantiate $c25))`,
    'component instances',
  ],
  [
    'exports that double',
    `(instance) ${repeat(25, (n) => `(instance (export "a" (instance ${n})) (export "b" (instance ${n})))`)} (export "x" (instance 25))`,
    'steps to read',
  ],
  [
    'too many core instances',
    `(core module) ${repeat(1001, () => '(core instance (instantiate 0))')}`,
    'core instances',
  ],
  [
    'too many lowered functions',
    `(import "f" (func)) ${'(core func (canon lower (func 0)))'.repeat(10_001)}`,
    'lowered functions',
  ],
  ['deep nesting', '(component '.repeat(40) + ')'.repeat(40), 'levels of nested'],
])('%s is refused', async (_, body, words) => {
  const bytes = await parse(`(component ${body})`)
  expect(() => readComponent(bytes)).toThrow(refusal(words))
})

test.each([
  ['a core module', Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0), 'a core module where a component is expected'],
  ['text', Buffer.from('<!doctype html>'), 'not WebAssembly'],
  ['an empty file', new Uint8Array(0), 'ends too early'],
])('%s is not a component', (_, bytes, words) => {
  expect(() => readComponent(bytes)).toThrow(refusal(words))
})

/** Reads and links, and lets nothing but a refusal escape. The insides of core modules are the engine's to judge. */
function outcomeOf(bytes: Uint8Array): 'refused' | 'read' | 'linked' {
  try {
    const { plan, modules } = readComponent(bytes)
    if (!modules.every((core) => WebAssembly.validate(core as BufferSource))) return 'read'
    const compiled = modules.map((core) => new WebAssembly.Module(core as BufferSource))
    const resolve = (): { call(): void } => ({ call: (): void => {} })
    const linked = link(plan, compiled, {
      budget: new Tally(),
      suspend: false,
      resolve,
      fail: expect.unreachable as never,
    })
    for (const { raw } of linked.exports) expect(raw?.core).toBeTypeOf('function')
    return 'linked'
  } catch (error) {
    if (error instanceof WebAssembly.RuntimeError) return 'read'
    if (error instanceof Fault && error.code === 'invalid-plugin') return 'refused'
    throw error
  }
}

test('a truncated binary is refused, unless it is cut between two sections', () => {
  const outcomes = Array.from(plugin, (_, length) => outcomeOf(plugin.subarray(0, length)))
  expect(outcomes.filter((outcome) => outcome === 'refused').length).toBeGreaterThan(0.97 * plugin.length)
})

test('a mutated binary is refused or linked, and nothing else', () => {
  const outcomes = new Set<string>()
  const edit = fc.tuple(fc.noBias(fc.nat(plugin.length - 1)), fc.oneof(fc.nat(12), fc.nat(255)))
  const property = fc.property(fc.array(edit, { minLength: 1, maxLength: 3 }), (edits) => {
    const bytes = plugin.slice()
    for (const [at, byte] of edits) bytes[at] = byte
    outcomes.add(outcomeOf(bytes))
  })
  fc.assert(property, { seed: 3, numRuns: Number(process.env.MORTISE_FUZZ_RUNS ?? 2000) })
  expect(outcomes).toEqual(new Set(['refused', 'read', 'linked']))
})
