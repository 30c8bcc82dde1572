import { describe, expect, test } from 'vitest'
import { MAX_HANDLES } from '../../../host/sandbox/component/abi/handles.ts'
import { componentOf } from '../../support/guest.ts'
import { type Instance, instantiate, MODES } from './instance.ts'

const WIT = `package test:things;
  interface files {
    resource file { constructor(id: u32); id: func() -> u32; }
    resource folder { constructor(); }
    close: func(it: file);
    swap: func(lent: borrow<file>, given: file);
  }
  interface counters {
    resource counter { constructor(start: u32); get: func() -> u32; }
    merge: func(into: borrow<counter>, other: counter) -> u32;
  }
  world things {
    use files.{file};
    import files;
    export counters;
    export run: func() -> u32;
    export look: func(it: borrow<file>, tidy: bool) -> u32;
    export destroyed: func() -> u32;
  }`

function things(run = '(i32.const 0)', destructor = ''): Promise<Uint8Array> {
  const wat = `(module
    (import "test:things/files" "[constructor]file" (func $open (param i32) (result i32)))
    (import "test:things/files" "[constructor]folder" (func $folder (result i32)))
    (import "test:things/files" "[method]file.id" (func $id (param i32) (result i32)))
    (import "test:things/files" "[resource-drop]file" (func $drop (param i32)))
    (import "test:things/files" "close" (func $close (param i32)))
    (import "test:things/files" "swap" (func $swap (param i32 i32)))
    (import "[export]test:things/counters" "[resource-new]counter" (func $new (param i32) (result i32)))
    (import "[export]test:things/counters" "[resource-rep]counter" (func $rep (param i32) (result i32)))
    (import "[export]test:things/counters" "[resource-drop]counter" (func $end (param i32)))
    (global $destroyed (mut i32) (i32.const 0))
    (func (export "test:things/counters#[constructor]counter") (param i32) (result i32) (call $new (local.get 0)))
    (func (export "test:things/counters#[method]counter.get") (param i32) (result i32) (local.get 0))
    (func (export "test:things/counters#[dtor]counter") (param i32)
      (global.set $destroyed (i32.add (global.get $destroyed) (local.get 0))) ${destructor})
    (func (export "test:things/counters#merge") (param i32 i32) (result i32)
      (i32.add (local.get 0) (call $rep (local.get 1))) (call $end (local.get 1)))
    (func (export "look") (param i32 i32) (result i32)
      (call $id (local.get 0)) (if (local.get 1) (then (call $drop (local.get 0)))))
    (func (export "destroyed") (result i32) (global.get $destroyed))
    (func (export "run") (result i32) (local $h i32) ${run}))`
  return componentOf(wat, WIT)
}

const OPEN = '(local.tee $h (call $open (i32.const 7)))'

describe.each(MODES)('with suspend $suspend', ({ suspend }) => {
  async function start(run?: string, destructor?: string): Promise<Instance & { log: unknown[] }> {
    const log: unknown[] = []
    const imports = {
      '[constructor]file': { call: (id: number) => ({ id }) },
      '[constructor]folder': { call: () => 0 },
      '[method]file.id': { call: (file: { id: number }) => file.id },
      close: { call: (file: unknown) => log.push(['close', file]) },
      swap: { call: (): void => {} },
    }
    const drop = (name: string, rep: unknown): number => log.push([name, rep])
    return { ...instantiate(await things(run, destructor), { suspend, imports, drop }), log }
  }

  test.each([
    ['dropped', '$drop', 'test:things/files#file'],
    ['given back', '$close', 'close'],
  ])("a host's resource is used and then %s", async (_, end, entry) => {
    const instance = await start(`(call $id ${OPEN}) (call ${end} (local.get $h))`)
    expect(await instance.call('run')).toBe(7)
    expect(instance.log).toEqual([[entry, { id: 7 }]])
    expect(instance.handles).toMatchObject({ count: 0, changes: 2 })
  })

  test("a host's resource that is lent to an export must be dropped, which does not destroy it", async () => {
    const instance = await start()
    expect(await instance.call('look', { id: 3 }, true)).toBe(3)
    expect(instance.log).toEqual([])
    await expect(instance.call('look', { id: 3 }, false)).rejects.toThrow('without dropping')
  })

  test("a guest's resources are held, lent, given back and dropped", async () => {
    const instance = await start()
    const [a, b] = [await instance.call('[constructor]counter', 10), await instance.call('[constructor]counter', 5)]
    expect(await instance.call('[method]counter.get', a)).toBe(10)
    await expect(instance.call('merge', a, a)).rejects.toMatchObject({ code: 'invalid-input' })
    expect(await instance.call('merge', a, b)).toBe(15)
    expect(await instance.call('destroyed')).toBe(5)
    await instance.drop(a as number)
    expect(await instance.call('destroyed')).toBe(15)
    expect(instance.handles.count).toBe(0)
    for (const stale of [a, b, 0, -1, 1.5, '1', 'length']) {
      await expect(instance.call('[method]counter.get', stale)).rejects.toMatchObject({ code: 'invalid-input' })
      expect(() => instance.drop(stale as number)).toThrow('not the handle')
    }
  })

  test.each([
    ['the handle 0', '(call $id (i32.const 0))', 'trap', 'not an open file'],
    ['a handle that it made up', '(call $id (i32.const -1))', 'trap', 'handle 4294967295'],
    ['a handle of another type', '(call $id (call $folder))', 'trap', 'not an open file'],
    ["the host's handle as its own", `(call $rep ${OPEN})`, 'trap', 'not an open counter'],
    ['a dropped handle', `(call $drop ${OPEN}) (call $id (local.get $h))`, 'trap', 'not an open file'],
    ['a handle that it gave away', `(call $close ${OPEN}) (call $id (local.get $h))`, 'trap', 'not an open file'],
    ['a handle both lent and given', `(call $swap ${OPEN} (local.get $h)) (i32.const 0)`, 'trap', 'also lent'],
    ["the host's handles without end", `(loop (drop ${OPEN}) (br 0)) unreachable`, 'too-large', 'handles open'],
    [
      'its own handles without end',
      '(loop (drop (call $new (i32.const 0))) (br 0)) unreachable',
      'too-large',
      'handles open',
    ],
  ])('a guest that uses %s is ended', async (_, run, code, message) => {
    const instance = await start(run)
    await expect(instance.call('run')).rejects.toMatchObject({ code, message: expect.stringContaining(message) })
    expect(instance.handles.count).toBeLessThanOrEqual(MAX_HANDLES)
  })

  test('destructors that never stop nesting are ended', async () => {
    const again = '(call $end (call $new (i32.const 0)))'
    await expect((await start(`${again} (i32.const 0)`, again)).call('run')).rejects.toThrow('destructors')
  })

  test('restored tables hand out the same handles again', async () => {
    const instance = await start(
      `(drop ${OPEN}) (drop (call $open (i32.const 8))) (call $drop (local.get $h)) (local.get $h)`,
    )
    await instance.call('run')
    const saved = instance.handles.save()
    const next = [await instance.call('run'), await instance.call('run')]
    for (let round = 0; round < 2; round++) {
      instance.log.length = 0
      instance.handles.restore(saved)
      expect([instance.handles.count, instance.log, instance.handles.save()]).toEqual([1, [], saved])
      expect([await instance.call('run'), await instance.call('run')]).toEqual(next)
    }
  })
})
