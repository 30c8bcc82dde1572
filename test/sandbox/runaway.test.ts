import { parse, print } from '@bytecodealliance/jco-transpile/wasm-tools'
import { describe, expect, test } from 'vitest'
import { RUNAWAY_LIMITS, RUNAWAYS } from '../../host/fuzz/isolation/guests/runaways.ts'
import { guest } from '../support/guest.ts'
import { PLACEMENTS, pluginFolder, probeFolder, testHost } from '../support/host.ts'

const folderOf = (binary) => pluginFolder({ name: 'wild', capabilities: ['wild.run'] }, binary)
const whole = await guest()

/** A module with a hundred pages, made a hundred times over inside a component that is otherwise a plugin. */
async function manyInstances() {
  const hog = `(core module $hog (memory 100)) ${'(core instance (instantiate $hog))'.repeat(100)}`
  return parse((await print(whole)).replace(/\)\s*$/, `${hog})`))
}

describe.each(PLACEMENTS)('%s', (placement) => {
  test.each(RUNAWAYS)('%s ends in a fault, and the next call works', async (_, parts, code) => {
    const host = await testHost()
    await host.load(folderOf(await guest(parts)), { placement, limits: RUNAWAY_LIMITS })
    await expect(host.call('wild.run', true)).rejects.toMatchObject({ code })
    expect(await host.call('wild.run', 'still here')).toBe('still here')
  })

  test.each([
    ['a loop in a start function', () => guest({ start: '(loop (br 0))' }), 'out-of-fuel', /start function/],
    ['recursion in a start function', () => guest({ start: '(call $start)' }), 'trap', /stack overflowed/],
    ['a loop in the first cabi_realloc', () => guest({ realloc: '(loop (br 0))' }), 'out-of-fuel', /cabi_realloc/],
    ['a loop in init', () => guest({ lifecycle: '(loop (br 0))' }), 'out-of-fuel', /in its init phase/],
    ['memory declared past the limit', () => guest({ memory: '1000' }), 'out-of-memory', /32 MiB/],
    [
      'a table declared past the limit',
      () => guest({ declarations: '(table 9000000 funcref)' }),
      'out-of-memory',
      /32/,
    ],
    ['memory spread over many instances', manyInstances, 'out-of-memory', /32 MiB/],
    ['a truncated binary', () => whole.slice(0, whole.length >> 1), 'invalid-plugin', /plugin\.wasm: /],
    ['an empty file', () => new Uint8Array(), 'invalid-plugin', /plugin\.wasm: /],
    ['a core module', () => parse('(module (memory 1))'), 'invalid-plugin', /core module/],
  ])('%s fails to load, and the next plugin works', async (_, binary, code, message) => {
    const host = await testHost()
    const loading = host.load(folderOf(await binary()), { placement, limits: RUNAWAY_LIMITS })
    await expect(loading).rejects.toMatchObject({ code, message: expect.stringMatching(message) })
    await host.load(folderOf(whole), { placement })
    expect(await host.call('wild.run', 1)).toBe(1)
  })

  test('a crash carries its message and the names of its functions', async () => {
    const host = await testHost()
    await host.load(probeFolder('probe'), { placement })
    await host.load(folderOf(await guest({ declarations: '(func $inner unreachable)', invoke: '(call $inner)' })), {
      placement,
    })
    await expect(host.call('probe.panic')).rejects.toThrow(/probe crashed in probe.panic: probe panicked at .*\.rs:\d+/)
    await expect(host.call('wild.run')).rejects.toMatchObject({ code: 'trap', details: { stack: ['inner', 'invoke'] } })
  })

  test("a guest cannot forge one of the host's codes", async () => {
    const host = await testHost()
    await host.load(probeFolder('probe'), { placement })
    await expect(host.call('probe.fail', { code: 'denied', message: 'No', details: [1] })).rejects.toMatchObject({
      code: 'failed',
      message: 'No',
      details: { code: 'denied', details: [1] },
      traceId: expect.stringMatching(/^[\da-f]{32}$/),
    })
  })
})
