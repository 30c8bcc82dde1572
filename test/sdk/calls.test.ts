import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { LANGUAGES, MATRIX, PLACEMENTS, stage } from './probe.ts'

const SOURCE_LINE = { rust: /src\/actions\.rs:\d+/, go: /\w+\.go:\d+/, ts: /src\/\w+\.ts:\d+/ }

describe.each(MATRIX)('$language, $placement', (where) => {
  test('a plugin calls what it uses, and sees faults as values', async () => {
    const { load, provide } = await stage(where)
    await provide({ double: (n) => n * 2, secret: () => 'hidden' })
    const probe = await load('probe', { uses: ['app.double', 'app.missing'] })
    const call = (capability, input) => probe.call('probe.call', { capability, input })

    expect(await call('app.double', 21)).toEqual({ ok: true, value: 42 })
    expect(await call('app.missing')).toMatchObject({ ok: false, fault: { code: 'not-found', transient: false } })
    expect((await call('app.secret')).fault).toMatchObject({ code: 'denied', details: { need: 'use:app.secret' } })
    expect(await probe.call('probe.repeat', { capability: 'app.secret', times: 3 })).toMatchObject({ faults: 3 })
    expect(await probe.call('probe.repeat', { capability: 'app.double', input: 1, times: 500 })).toEqual({
      faults: 0,
      last: { ok: true, value: 2 },
    })
  })

  test('its own error reaches the caller, and its state survives', async () => {
    const probe = await (await stage(where)).load('probe')
    expect(await probe.call('probe.count')).toBe(1)
    const error = { code: 'denied', message: 'Not today', transient: true, details: { left: Uint8Array.of(1) } }
    await expect(probe.call('probe.fail', error)).rejects.toMatchObject({
      code: 'failed',
      message: expect.stringContaining('Not today'),
      transient: true,
      details: { code: 'denied', details: error.details },
    })
    expect(await probe.call('probe.count')).toBe(2)
  })

  test("a panic gives its message and the author's file and line", async () => {
    const probe = await (await stage(where)).load('probe')
    const { fault } = await probe.tryCall('probe.panic')
    expect(['trap', 'failed']).toContain(fault.code)
    expect(fault.message).toContain('probe panicked')
    expect(fault.message).toMatch(SOURCE_LINE[where.language])
    expect(await probe.call('probe.echo', 'again')).toBe('again')
  })

  test.each([
    ['probe.spin', {}, { fuel: 5e7 }, 'out-of-fuel'],
    ['probe.spin', {}, { timeout: 100, fuel: 1e13 }, 'timeout'],
    ['probe.hog', { bytes: 2 ** 27 }, {}, 'out-of-memory'],
  ])('%s %j under %j ends in %s, and the next call works', async (capability, input, limits, code) => {
    const probe = await (await stage(where)).load('probe')
    await expect(probe.call(capability, input, { limits })).rejects.toMatchObject({ code })
    expect(await probe.call('probe.spin', { iterations: 1000 })).toBe(null)
    expect(await probe.call('probe.hog', { bytes: 2 ** 20 })).toBe(2 ** 20)
  })

  test('per-call keeps nothing, not even the seed of its random numbers', async () => {
    const config = { phases: { start: { run: 'random' } } }
    const probe = await (await stage(where)).load('probe', { instances: 'per-call' }, { config })
    const numbers = new Set()
    for (let round = 0; round < 5; round++) {
      expect(await probe.call('probe.count')).toBe(1)
      numbers.add(await probe.call('probe.random'))
    }
    expect([...numbers].filter((number) => number >= 0 && number < 1)).toHaveLength(5)
  })

  test.skipIf(where.placement === 'sync')('calls run side by side, and can be given up', async () => {
    const { load, provide } = await stage(where)
    const waiting = []
    let abandoned = null
    await provide({
      // Neither ends until both have begun, and then the second ends first.
      meet: (name) =>
        new Promise((resolve) => {
          if (waiting.push(() => resolve(name)) < 2) return
          waiting[1]()
          sleep(20).then(waiting[0])
        }),
      hang: (_, { signal }) => {
        abandoned = signal
        return new Promise(() => {})
      },
      quick: () => sleep(1, 'done'),
    })
    const probe = await load('probe', { uses: ['app.*'] })

    const calls = ['a', 'b'].map((input) => ({ capability: 'app.meet', input }))
    expect(await probe.call('probe.parallel', { calls: [{ capability: 'other.thing' }, ...calls] })).toMatchObject([
      { index: 0, ok: false },
      { index: 2, ok: true, value: 'b' },
      { index: 1, ok: true, value: 'a' },
    ])
    const race = { calls: [{ capability: 'app.hang' }, { capability: 'app.quick' }], take: 1 }
    expect(await probe.call('probe.parallel', race)).toEqual([{ index: 1, ok: true, value: 'done' }])
    await expect.poll(() => abandoned.aborted).toBe(true)
  })
})

test.each(PLACEMENTS)('a call passes from Rust through Go to TypeScript and back, %s', async (placement) => {
  const { host, load } = await stage({ placement })
  for (const language of LANGUAGES) await load(language, { uses: ['go.*', 'ts.*'] }, { language })
  const through = (capability, input) => host.call('rust.call', { capability: 'go.call', input: { capability, input } })

  const value = { bytes: Uint8Array.of(0, 255), when: new Date(1), wide: 2n ** 63n, text: 'é😀' }
  expect(await through('ts.echo', value)).toEqual({ ok: true, value: { ok: true, value } })
  expect((await through('ts.fail', { code: 'far-away', message: 'At the end' })).value.fault).toMatchObject({
    code: 'failed',
    details: { code: 'far-away' },
  })
})
