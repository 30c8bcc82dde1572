import { setTimeout as sleep } from 'node:timers/promises'
import { Fault } from 'mortise'
import { describe, expect, test } from 'vitest'
import { heard, probeFolder, testHost, WAITING } from '../support/host.ts'

const trusted = (host, name, handlers, options) =>
  host.use({
    name,
    start(ctx) {
      for (const [id, handler] of Object.entries(handlers)) ctx.provide(`${name}.${id}`, handler, options)
    },
  })

/** The input that makes each plugin call the next, and the last one run `last`. */
const through = (names, last) =>
  names.reduceRight((input, name) => ({ capability: `${name}.call`, input }), { capability: last })
const innermost = (outcome) => (outcome.ok && outcome.value?.ok !== undefined ? innermost(outcome.value) : outcome)

describe('the registry', () => {
  const add = {
    id: 'sum.echo',
    description: 'Adds',
    input: { type: 'object', required: ['a', 'b'], properties: { a: { type: 'integer' } } },
    output: { type: 'object', properties: { b: { type: 'string' } } },
    effects: 'none',
  }

  test('lists and describes capabilities with their schemas', async () => {
    const host = await testHost()
    await host.load(probeFolder('sum', { capabilities: [add, 'other.count'] }))
    expect(host.capabilities().map(({ id }) => id)).toEqual(['sum.echo', 'sum/other.count'])
    expect(host.describe('sum.echo')).toEqual({ ...add, plugin: 'sum', sandboxed: true })
    await expect(host.call('sum.ecko')).rejects.toMatchObject({
      code: 'not-found',
      message: expect.stringMatching(/Did you mean sum.echo/),
    })
    await expect(host.call('other.count')).rejects.toThrow('Did you mean sum/other.count?')
    await expect(host.plugin('sum').call('echo')).rejects.toThrow('Did you mean sum/sum.echo?')
  })

  test('lists each path that fails a schema, on the way in and on the way out', async () => {
    const host = await testHost()
    await host.load(probeFolder('sum', { capabilities: [add] }))
    const { fault } = await host.tryCall('sum.echo', { a: 'one' })
    expect(fault.code).toBe('invalid-input')
    expect(fault.details.problems.map(({ path, received }) => [path, received]).sort()).toEqual([
      ['/a', '"one"'],
      ['/b', 'nothing'],
    ])
    await expect(host.call('sum.echo', { a: 1, b: 2 })).rejects.toMatchObject({ code: 'invalid-output' })
  })

  test("checks a trusted function's schemas too, and keeps the host's services from the embedder", async () => {
    const host = await testHost()
    await trusted(host, 'app', { half: (n) => n / 2 }, { input: { type: 'number' }, output: { type: 'integer' } })
    expect(await host.call('app.half', 4)).toBe(2)
    await expect(host.call('app.half', '4')).rejects.toMatchObject({ code: 'invalid-input' })
    await expect(host.call('app.half', 3)).rejects.toMatchObject({ code: 'invalid-output' })
    await expect(host.call('config.get')).rejects.toMatchObject({ code: 'not-found' })
    await expect(host.use({ name: 'x', start: (ctx) => ctx.provide('kv.get', () => 1) })).rejects.toThrow(
      /only the host/,
    )
  })

  test.each([
    [[], [], 'does not declare'],
    [['b.echo'], [], '--grant use:b.echo'],
    [[], ['use:b.echo'], 'does not declare'],
    [['b.*'], ['use:b.echo'], undefined],
  ])('with uses %j and the grants %j', async (uses, grant, message) => {
    const host = await testHost()
    const denials = heard(host, 'plugin.denied')
    await host.load(probeFolder('b'))
    await host.load(probeFolder('a', { uses }), { grant })
    const outcome = await host.call('a.call', { capability: 'b.echo', input: 1 })
    const fault = { code: 'denied', message: expect.stringContaining(message ?? '') }
    expect(outcome).toMatchObject(message ? { fault } : { value: 1 })
    await host.settled()
    expect(denials.map(({ payload }) => payload.need)).toEqual(message ? ['use:b.echo'] : [])
  })

  test("a plugin's grants are its own, never its caller's", async () => {
    const host = await testHost()
    await host.load(probeFolder('c'))
    await host.load(probeFolder('b', { uses: ['c.*'] }))
    await host.load(probeFolder('a', { uses: ['*'] }), { grant: 'all' })
    expect(innermost(await host.call('a.call', through(['b'], 'c.echo'))).fault.code).toBe('denied')
  })

  test('an input that is changed after the call is sent as it was', async () => {
    const host = await testHost()
    await host.loadAll([{ path: probeFolder('rust') }, { path: probeFolder('ts', {}, 'ts') }])
    const input = { n: 1 }
    const calls = [host.call('rust.echo', input), host.call('ts.echo', input)]
    input.n = 2
    expect(await Promise.all(calls)).toEqual([{ n: 1 }, { n: 1 }])
  })
})

describe.each(WAITING)('%s', (placement) => {
  const loadAll = async (host, names, manifest = {}) => {
    for (const name of names)
      await host.load(probeFolder(name, { uses: ['*'], ...manifest }), { placement, grant: 'all' })
  }

  test('begun calls run in parallel, and end in their own order', async () => {
    const host = await testHost()
    const gates = [Promise.withResolvers(), Promise.withResolvers(), Promise.withResolvers()]
    const signals = []
    const wait = async (index, { signal }) => {
      if (signals.push(signal) === 3) gates[2].resolve('c')
      if (index === 0) gates[2].promise.then(() => sleep(10)).then(() => gates[0].resolve('a'))
      return gates[index].promise
    }
    await trusted(host, 'app', { wait })
    await loadAll(host, ['a'])
    const calls = [0, 1, 2].map((input) => ({ capability: 'app.wait', input }))
    expect(await host.call('a.parallel', { calls, take: 2 })).toEqual([
      { ok: true, value: 'c', index: 2 },
      { ok: true, value: 'a', index: 0 },
    ])
    expect(signals.map(({ aborted }) => aborted)).toEqual([false, true, false])
  })

  test('a call knows its caller, trace, deadline and values, and reports progress', async () => {
    const host = await testHost()
    await loadAll(host, ['a', 'b'])
    const traceId = 'f'.repeat(32)
    const outcome = await host.call('a.call', through(['b'], 'call.context'), { values: { user: 7 }, traceId })
    const { value } = innermost(outcome)
    expect(value).toMatchObject({ plugin: 'b', caller: 'a', traceId, values: { user: 7 }, configVersion: 1 })
    expect(value.deadline - Date.now()).toBeGreaterThan(20_000)
    const progress = []
    await host.call(
      'a.repeat',
      { capability: 'call.progress', input: 50, times: 2 },
      { onProgress: (n) => progress.push(n) },
    )
    expect(progress).toEqual([50, 50])
  })

  test('a callee runs under its own limits, and its caller pays for it', async () => {
    const host = await testHost()
    await loadAll(host, ['a'])
    await host.load(probeFolder('b'), { placement, limits: { fuel: 5e6 } })
    const usage = []
    host.onUsage((entry) => usage.push(entry))
    const outcome = await host.tryCall('a.call', { capability: 'b.spin', input: {} })
    expect(outcome.value.fault.code).toBe('out-of-fuel')
    expect(usage.map(({ plugin, fuel }) => [plugin, fuel > 5e6])).toEqual([
      ['b', true],
      ['a', false],
    ])
    expect(usage[0].fuel + usage[1].fuel).toBe(outcome.usage.fuel)
  })

  test.each([
    ['itself', 'a.call', { capability: 'a.echo' }],
    ['a cycle', 'a.call', through(['b', 'c'], 'a.echo')],
    ['a cycle through a trusted function', 'a.call', { capability: 'app.back' }],
  ])('a call into %s is a deadlock at once', async (_, id, input) => {
    const host = await testHost()
    await trusted(host, 'app', { back: (_, { call }) => call('a.echo') })
    await loadAll(host, ['a', 'b', 'c'])
    expect(innermost(await host.call(id, input)).fault.code).toBe('deadlock')
    expect(await host.call('a.echo', 1)).toBe(1)
  })

  test('a cycle across separate calls fails one of them, and one in next is found too', async () => {
    const host = await testHost()
    await loadAll(host, ['a', 'b'])
    const arrived = [Promise.withResolvers(), Promise.withResolvers()]
    host.intercept('approve', async (call, next) => {
      if (call.input !== 0 && call.input !== 1) return next(call)
      arrived[call.input].resolve()
      await arrived[1 - call.input].promise
      return next(call)
    })
    const outcomes = await Promise.all([
      host.call('a.call', { capability: 'b.echo', input: 0 }),
      host.call('b.call', { capability: 'a.echo', input: 1 }),
    ])
    expect(outcomes.map(({ fault }) => fault?.code ?? 'ok').sort()).toEqual(['deadlock', 'ok'])
    const parallel = await host.call('a.parallel', { calls: [{ capability: 'a.echo' }, { capability: 'b.count' }] })
    expect(parallel).toMatchObject([
      { index: 1, ok: true },
      { index: 0, fault: { code: 'deadlock' } },
    ])
  })

  test('a pool calls itself until its instances or the depth run out', async () => {
    const host = await testHost()
    await loadAll(host, ['a'], { instances: 'pool' })
    const nested = async (depth) => innermost(await host.call('a.call', through(Array(depth).fill('a'), 'a.count')))
    expect((await nested(2)).ok).toBe(true)
    expect((await nested(3)).fault.code).toBe('deadlock')
    await trusted(host, 'app', { again: (_, { call }) => call('app.again') })
    await expect(host.call('app.again')).rejects.toMatchObject({
      code: 'too-large',
      message: expect.stringMatching(/16 deep/),
    })
  })

  test('a guest that begins calls without end is refused', async () => {
    const host = await testHost()
    await trusted(host, 'app', { never: () => new Promise(() => {}) })
    await loadAll(host, ['a'])
    const calls = Array(300).fill({ capability: 'app.never' })
    expect(await host.call('a.parallel', { calls, take: 1 })).toMatchObject([
      { index: 256, fault: { code: 'overloaded' } },
    ])
  })
})

describe('retry', () => {
  test.each([
    ['read', true, {}, 4],
    ['read', false, {}, 1],
    ['write', true, {}, 1],
    ['write', true, { retry: true }, 4],
    ['none', true, { retry: false }, 1],
  ])('effects: %s, transient: %s and %j make %i tries', async (effects, transient, options, tries) => {
    const host = await testHost()
    await host.load(probeFolder('a', { capabilities: [{ id: 'a.fail', effects }] }))
    const times = []
    host.onUsage(() => times.push(performance.now()))
    await expect(host.call('a.fail', { code: 'x', message: 'm', transient }, options)).rejects.toMatchObject({
      transient,
    })
    expect(times).toHaveLength(tries)
    for (let at = 1; at < tries; at++) expect(times[at] - times[at - 1]).toBeGreaterThan(140 * 2 ** (at - 1))
  })

  test('stops at the first success', async () => {
    const host = await testHost()
    let tries = 0
    const flaky = () => (++tries < 2 ? Promise.reject(new Fault('failed', 'Busy', { transient: true })) : tries)
    await trusted(host, 'app', { flaky }, { effects: 'read' })
    expect(await host.call('app.flaky')).toBe(2)
  })
})

describe('queues', () => {
  test('calls run in order, a full queue refuses at once, and a cancelled call gives up its place', async () => {
    const host = await testHost()
    const plugin = await host.load(probeFolder('a'), { limits: { queue: 3 } })
    const controller = new AbortController()
    const calls = [{}, {}, { signal: controller.signal }, {}, {}].map((options) =>
      host.tryCall('a.count', null, options),
    )
    expect(plugin.stats().queue).toMatchObject({ running: 1, depth: 3 })
    controller.abort()
    const outcomes = await Promise.all(calls)
    expect(outcomes.map(({ value, fault }) => value ?? fault.code)).toEqual([1, 2, 'cancelled', 3, 'overloaded'])
    expect(plugin.stats()).toMatchObject({ calls: 5, faults: 2, faultsByCode: { cancelled: 1, overloaded: 1 } })
  })

  test('the inputs that wait are bounded in bytes', async () => {
    const host = await testHost()
    await host.load(probeFolder('a'))
    const large = new Uint8Array(15 * 2 ** 20)
    const outcomes = await Promise.all(Array.from({ length: 6 }, () => host.tryCall('a.count', large)))
    expect(outcomes.at(-1).fault).toMatchObject({ code: 'overloaded', message: expect.stringMatching(/64 MiB/) })
  })

  test('a pool runs as many at once as its concurrency', async () => {
    const host = await testHost()
    let [running, most] = [0, 0]
    const wait = async () => {
      most = Math.max(most, ++running)
      while (most < 3) await sleep(5)
      running--
    }
    await trusted(host, 'app', { wait })
    const folder = probeFolder('a', { instances: 'pool', uses: ['app.*'] })
    await host.load(folder, { grant: 'all', limits: { concurrency: 3 } })
    await Promise.all(Array.from({ length: 12 }, () => host.call('a.call', { capability: 'app.wait' })))
    expect([most, host.plugin('a').stats().instances]).toEqual([3, 3])
  })
})

test("a callback of the embedder's that rejects is reported, and does not end the process", async () => {
  const warnings = new Set()
  const reject = () => Promise.reject(new Error('Down'))
  const host = await testHost({ onLog: ({ message }) => warnings.add(message) && reject() })
  host.onUsage(reject)
  await host.load(probeFolder('a'))
  await host.call('a.call', { capability: 'call.progress' }, { onProgress: reject })
  await expect
    .poll(() => [...warnings])
    .toEqual(['An onUsage listener failed: Down', 'An onProgress listener failed: Down'])
})

test('among many plugins, a mistyped id is looked for in the one that it names and the first hundred', async () => {
  const host = await testHost()
  const provider = (name, id) => host.use({ name, start: (ctx) => ctx.provide(id, () => null) })
  for (let n = 0; n < 100; n++) await provider(`p${n}`, `p${n}.run`)
  await provider('late', 'late.count')
  await expect(host.call('late.cout')).rejects.toThrow('Did you mean late.count?')
  await expect(host.call('lade.count')).rejects.toThrow(/provides lade\.count\.$/)
})

test('the context is versioned, conditional and remembers its writers', async () => {
  const host = await testHost()
  await host.load(probeFolder('a', { permissions: ['context:read:cart', 'context:write:cart'] }), { grant: 'all' })
  const ask = (capability, input) => host.call('a.call', { capability, input: { section: 'cart', ...input } })
  expect((await ask('context.get')).value).toEqual({ version: 0, value: null })
  host.context.set('cart', { items: [1] })
  host.context.get('cart').value.items.push('a reader changes only its copy')
  expect((await ask('context.set', { value: 2, ifVersion: 0 })).fault.details.code).toBe('conflict')
  expect((await ask('context.set', { value: 2, ifVersion: 1 })).value).toEqual({ version: 2 })
  expect((await ask('context.history')).value).toMatchObject([
    { version: 1, writer: 'host', value: { items: [1] } },
    { version: 2, writer: 'a', value: 2 },
  ])
  expect((await ask('context.get', { section: 'other' })).fault.code).toBe('denied')
})

test("a tenant's mistyped id names no other tenant", async () => {
  const host = await testHost()
  await host.load(probeFolder('shop'), { as: 'customer_1' })
  const theirs = await host.load(probeFolder('shop', { capabilities: ['shop.count'] }), { as: 'customer_2' })
  const messageOf = async (outcome) => (await outcome).fault.message
  expect(await messageOf(theirs.tryCall('shop.cont'))).toContain('Did you mean customer_2/shop.count?')
  expect(await messageOf(theirs.tryCall('shop.echo'))).not.toContain('customer_1')
  expect(await messageOf(host.tryCall('customer_3/shop.echo'))).toBe('No plugin provides customer_3/shop.echo.')
})
