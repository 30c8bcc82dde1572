import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { componentEmbed, componentNew, parse } from '@bytecodealliance/jco-transpile/wasm-tools'
import { describe, expect, test } from 'vitest'
import { meter } from '../../host/meter/index.ts'
import { readComponent } from '../../host/sandbox/component/read.ts'
import { withWasi } from '../../host/sandbox/wasi/index.ts'
import { checkWasi } from '../../host/sandbox/wasi/signatures.ts'
import { allocator, componentOf } from '../support/guest.ts'
import { PLACEMENTS, pluginFolder, ROOT, testHost } from '../support/host.ts'
import { coreGuest, LOCAL, wasiFolder } from './guests.ts'

const nested = (...path) => `${readFileSync(join(ROOT, ...path), 'utf8').replace(/^(package .*);/m, '$1 {')}}`
const WASI = ['io', 'clocks', 'random', 'filesystem', 'sockets', 'cli', 'http']
  .map((name) => nested('node_modules/@bytecodealliance/jco/lib/wit/builtin/0.2.12', `wasi-${name}/package.wit`))
  .join('\n')

const witOf = (wasi, world) => `package test:guest; world guest { ${world} } ${nested('wit/plugin.wit')} ${wasi}`
const ALL = 'include wasi:cli/imports@0.2.12; import wasi:http/outgoing-handler@0.2.12;'
const GUEST = 'export mortise:plugin/guest@0.1.0;'

/** A core module whose `invoke` runs `body`. Each export then returns nil. */
const moduleOf = (imports, body) => `(module ${imports} (memory (export "memory") 20) ${allocator(1_200_000)}
  (data (i32.const 8) "\\10\\00\\00\\00\\01\\00\\00\\00\\c0")
  (func (export "mortise:plugin/guest@0.1.0#invoke") (param i32 i32 i32 i32 i32) (result i32) (local $at i32) ${body} (i32.const 0))
  (func (export "mortise:plugin/guest@0.1.0#lifecycle") (param i32 i32 i32 i32 i32) (result i32) (i32.const 0))
  (func (export "mortise:plugin/guest@0.1.0#on-event") (param i32 i32 i32 i32 i32 i32 i32 i32) (result i32) (i32.const 0)))`

/** From 1024 on, 1,024 lists that are all the same mebibyte. */
const ALIASES = `(loop $each
  (i64.store offset=1024 (local.get $at) (i64.const 0x0010000000010000))
  (br_if $each (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 8))) (i32.const 8192))))
  (memory.fill (i32.const 0x10000) (i32.const 97) (i32.const 0x100000))`

async function watGuest(placement, imports, body, wasi = WASI, world = ALL) {
  const host = await testHost()
  const binary = await componentOf(moduleOf(imports, body), witOf(wasi, world + GUEST), 'guest')
  await host.load(pluginFolder({ name: 'wat', capabilities: ['wat.run'] }, binary), { placement })
  await host.call('wat.run')
  return host
}

const OUTPUT = `
  (import "wasi:cli/stderr@0.2.12" "get-stderr" (func $stderr (result i32)))
  (import "wasi:io/streams@0.2.12" "[method]output-stream.write" (func $write (param i32 i32 i32 i32)))`

describe.each(PLACEMENTS)('in the %s placement', { timeout: 60_000 }, (placement) => {
  test.each([
    ['streams', 20_000, /10000 handles/],
    ['headers', 800, /40 MiB behind its handles/],
  ])('a flood of %s ends the guest, unless it drops them', async (what, count, message) => {
    const host = await testHost()
    await host.load(wasiFolder('rust'), { placement })
    expect(await host.call('wasi.hoard', [what, count, true])).toBe(count)
    const fault = { code: 'too-large', message: expect.stringMatching(message) }
    await expect(host.call('wasi.hoard', [what, count, false])).rejects.toMatchObject(fault)
  })

  test.each([
    [
      'many lists that are the same memory',
      '(import "wasi:http/types@0.2.12" "[static]fields.from-list" (func $f (param i32 i32 i32)))',
      `${ALIASES} (call $f (i32.const 1024) (i32.const 512) (i32.const 64))`,
    ],
    [
      'a terabyte of random bytes',
      '(import "wasi:random/random@0.2.12" "get-random-bytes" (func $f (param i64 i32)))',
      '(call $f (i64.const 0x10000000000) (i32.const 64))',
    ],
    [
      'a terabyte of zeroes',
      `${OUTPUT} (import "wasi:io/streams@0.2.12" "[method]output-stream.write-zeroes" (func $f (param i32 i64 i32)))`,
      '(call $f (call $stderr) (i64.const 0x10000000000) (i32.const 64))',
    ],
  ])('%s is too large', async (_, imports, body) => {
    await expect(watGuest(placement, imports, body)).rejects.toMatchObject({ code: 'too-large' })
  })

  test("a panic as Rust prints it is the trap's message", async () => {
    const text = "noise\\n\\nthread 'main' (1) panicked at src/lib.rs:3:5:\\nno luck\\n"
    const imports = `${OUTPUT} (data (i32.const 100) "${text}")`
    const body = `(call $write (call $stderr) (i32.const 100) (i32.const ${text.length - 4}) (i32.const 64)) unreachable`
    const message = expect.stringMatching(/: thread 'main' \(1\) panicked at src\/lib.rs:3:5:\nno luck$/)
    await expect(watGuest(placement, imports, body)).rejects.toMatchObject({ code: 'trap', message })
  })
})

describe.each(LOCAL)('preview 1 in the %s placement', (placement) => {
  async function write(before, list, count) {
    const imports = '(import "wasi_snapshot_preview1" "fd_write" (func $f (param i32 i32 i32 i32) (result i32)))'
    const call = `(call $f (i32.const 1) (i32.const ${list}) (i32.const ${count}) (i32.const 64))`
    const module = new WebAssembly.Module(
      meter(await parse(moduleOf(imports, `${before} (i32.store8 (i32.const 16) ${call})`))),
    )
    const host = await testHost()
    const enter = await coreGuest(host, module, { placement, perCall: false })
    const errno = await enter('call', 'run', null)
    return [errno, host.logs.reduce((sum, { message }) => sum + message.length, 0)]
  }

  test('cuts a write of many buffers that are the same memory', async () => {
    expect(await write(ALIASES, 1024, 1024)).toEqual([0, 2 ** 20])
  })

  test('refuses too many buffers, and traps on one out of bounds', async () => {
    expect(await write('', 1024, -1)).toEqual([28, 0])
    await expect(write('', -16, 1)).rejects.toMatchObject({ code: 'trap' })
  })
})

describe('linking', () => {
  const random = (type) => `package wasi:random@0.2.0 { interface random { get-random-u64: func() -> ${type}; } }`
  const load = (type, core) => {
    const imports = `(import "wasi:random/random@0.2.0" "get-random-u64" (func $f (result ${core})))`
    return watGuest('sync', imports, '(drop (call $f))', random(type), 'import wasi:random/random@0.2.0;')
  }

  test('takes any version 0.2, and no type but the published one', async () => {
    await load('u64', 'i64')
    await expect(load('u32', 'i32')).rejects.toMatchObject({
      code: 'invalid-plugin',
      message: expect.stringContaining('get-random-u64 with another type'),
    })
  })

  test('meets every function that WASI publishes, and checks the type of each', async () => {
    const { plan } = readComponent(
      await componentNew(await componentEmbed({ dummy: true, witSource: witOf(WASI, ALL), world: 'guest' })),
    )
    expect(plan.imports.length).toBeGreaterThan(170)
    checkWasi(plan)
    const funcTypes = [{ params: [{ name: 'odd', type: 0 }], result: null }]
    for (const func of plan.imports.filter((one) => !one.interface.includes('sockets'))) {
      expect(() => checkWasi({ ...plan, funcTypes, imports: [{ ...func, type: 0 }] }), func.name).toThrow(
        'another type',
      )
    }
    let unmet = plan.imports
    const link = await withWasi((_code, _machine, wasi) => {
      unmet = unmet.filter((func) => !wasi.resolve(func.interface, func.name))
    })
    link({ blueprint: { plan } }, {})
    expect(unmet).toEqual([])
  })
})
