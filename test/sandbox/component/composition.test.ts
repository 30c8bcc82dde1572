import { parse } from '@bytecodealliance/jco-transpile/wasm-tools'
import { describe, expect, test } from 'vitest'
import { allocator } from '../../support/guest.ts'
import { instantiate, MODES } from './instance.ts'

const HEAP = `(core module $Heap (memory (export "memory") 1) ${allocator(64)}) (core instance $heap (instantiate $Heap))`
const MEMORY = '(memory (core memory $heap "memory")) (realloc (core func $heap "cabi_realloc"))'

/** Exports `greet`, which passes a string to its import and returns the answer. */
const STAGE = (encoding: string): string => `
  (import "next" (func $next (param "x" string) (result string)))
  ${HEAP}
  (core func $next (canon lower (func $next) ${MEMORY} string-encoding=${encoding}))
  (core module $M
    (import "" "next" (func $next (param i32 i32 i32)))
    (func (export "greet") (param i32 i32) (result i32) (call $next (local.get 0) (local.get 1) (i32.const 8)) (i32.const 8)))
  (core instance $m (instantiate $M (with "" (instance (export "next" (func $next))))))
  (func (export "greet") (param "x" string) (result string) (canon lift (core func $m "greet") ${MEMORY} string-encoding=${encoding}))`

const CHAIN = `(component
  (import "host" (func $host (param "x" string) (result string)))
  (component $A ${STAGE('utf16')})
  (component $B ${STAGE('latin1+utf16')})
  (component $C ${STAGE('utf8')})
  (instance $a (instantiate $A (with "next" (func $host))))
  (instance $b (instantiate $B (with "next" (func $a "greet"))))
  (instance $c (instantiate $C (with "next" (func $b "greet"))))
  (instance $d (instantiate $C (with "next" (func $c "greet"))))
  (export "greet" (func $d "greet"))
  (export "passed-on" (func $host)))`

/** One component makes a resource, a second looks at it while it is lent, and a third owns and drops it. */
const SHARING = (look: string): string => `(component
  (import "ended" (func $ended (param "rep" u32)))
  (component $Maker
    (import "ended" (func $ended (param "rep" u32)))
    (core func $ended (canon lower (func $ended)))
    (core module $D (import "" "ended" (func $ended (param i32))) (func (export "dtor") (param i32) (call $ended (local.get 0))))
    (core instance $d (instantiate $D (with "" (instance (export "ended" (func $ended))))))
    (type $R (resource (rep i32) (dtor (core func $d "dtor"))))
    (core func $new (canon resource.new $R))
    (core module $M (import "" "new" (func $new (param i32) (result i32)))
      (func (export "make") (result i32) (call $new (i32.const 42)))
      (func (export "get") (param i32) (result i32) (local.get 0)))
    (core instance $m (instantiate $M (with "" (instance (export "new" (func $new))))))
    (export $E "thing" (type $R))
    (func (export "make") (result (own $E)) (canon lift (core func $m "make")))
    (func (export "get") (param "it" (borrow $E)) (result u32) (canon lift (core func $m "get"))))
  (component $Looker
    (import "maker" (instance $maker
      (export "thing" (type $T (sub resource)))
      (export "get" (func (param "it" (borrow $T)) (result u32)))))
    (alias export $maker "thing" (type $T))
    (core func $get (canon lower (func $maker "get")))
    (core func $drop (canon resource.drop $T))
    (core module $M (import "" "get" (func $get (param i32) (result i32))) (import "" "drop" (func $drop (param i32)))
      (func (export "look") (param i32) (result i32) ${look}))
    (core instance $m (instantiate $M (with "" (instance (export "get" (func $get)) (export "drop" (func $drop))))))
    (func (export "look") (param "it" (borrow $T)) (result u32) (canon lift (core func $m "look"))))
  (component $Owner
    (import "thing" (type $T (sub resource)))
    (import "make" (func $make (result (own $T))))
    (import "look" (func $look (param "it" (borrow $T)) (result u32)))
    (core func $make (canon lower (func $make)))
    (core func $look (canon lower (func $look)))
    (core func $drop (canon resource.drop $T))
    (core module $M
      (import "" "make" (func $make (result i32))) (import "" "look" (func $look (param i32) (result i32)))
      (import "" "drop" (func $drop (param i32)))
      (func (export "run") (result i32) (local i32) (call $look (local.tee 0 (call $make))) (call $drop (local.get 0))))
    (core instance $m (instantiate $M
      (with "" (instance (export "make" (func $make)) (export "look" (func $look)) (export "drop" (func $drop))))))
    (func (export "run") (result u32) (canon lift (core func $m "run"))))
  (instance $maker (instantiate $Maker (with "ended" (func $ended))))
  (instance $looker (instantiate $Looker (with "maker" (instance $maker))))
  (instance $owner (instantiate $Owner
    (with "thing" (type $maker "thing")) (with "make" (func $maker "make")) (with "look" (func $looker "look"))))
  (export "run" (func $owner "run")))`

/** Through a table, its export calls itself by way of the canonical ABI. */
const RECURSIVE = `(component
  (core module $M (table (export "table") 1 funcref) (func (export "run") (call_indirect (i32.const 0))))
  (core instance $m (instantiate $M))
  (func $run (export "run") (canon lift (core func $m "run")))
  (core func $again (canon lower (func $run)))
  (core module $Fix (import "m" "table" (table 1 funcref)) (import "" "again" (func $again)) (elem (i32.const 0) $again))
  (core instance (instantiate $Fix (with "m" (instance $m)) (with "" (instance (export "again" (func $again)))))))`

describe.each(MODES)('with suspend $suspend', ({ suspend }) => {
  const soon = <T>(value: T): T | Promise<T> => (suspend ? new Promise((done) => setTimeout(done, 1, value)) : value)

  test('a string crosses four components and three encodings, and the host may wait at the bottom', async () => {
    const host = { call: (name: string) => soon(`Hello, ${name}`), waits: true }
    const instance = instantiate(await parse(CHAIN), { suspend, imports: { host } })
    for (const name of ['Zoë', '世界 😀', '']) expect(await instance.call('greet', name)).toBe(`Hello, ${name}`)
    await expect(instance.call('passed-on', 'x')).rejects.toMatchObject({ code: 'not-found' })
  })

  test("a resource is lent on, and its maker's destructor runs when its owner drops it", async () => {
    const ended: number[] = []
    const imports = { ended: { call: (rep: number) => soon(ended.push(rep)), waits: true } }
    const instance = instantiate(await parse(SHARING('(call $get (local.get 0)) (call $drop (local.get 0))')), {
      suspend,
      imports,
    })
    expect([await instance.call('run'), await instance.call('run')]).toEqual([42, 42])
    expect([ended, instance.handles.count]).toEqual([[42, 42], 0])
  })

  test.each([
    ['keeps what it borrowed', SHARING('(call $get (local.get 0))'), 'without dropping'],
    ['crashes', SHARING('unreachable'), 'unreachable'],
    ['calls itself', RECURSIVE, 'entered again'],
  ])('an inner component that %s ends the whole call', async (_, wat, message) => {
    const instance = instantiate(await parse(wat), { suspend, resolve: () => ({ call: (): void => {} }) })
    await expect(instance.call('run')).rejects.toThrow(message)
  })
})
