import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { guest } from '../support/guest.ts'
import { heard, pluginFolder, probeFolder, testHost, WAITING } from '../support/host.ts'

const failure = { run: 'fail', input: { code: 'no', message: 'Not today' } }
const steps = (events) => events.map(({ topic, payload }) => `${payload.plugin} ${topic.slice('plugin.'.length)}`)
const phasesOf = async (host, name) => (await host.call(`${name}.seen`)).map(({ phase }) => phase)
const needing = (name, ...depends) => ({ path: probeFolder(name, { depends }), lazy: false })

describe('starting and stopping', () => {
  test('each step is announced', async () => {
    const host = await testHost()
    const events = heard(host, 'plugin.*')
    const plugin = await host.load(probeFolder('a'))
    expect(await phasesOf(host, 'a')).toEqual(['init', 'start'])
    await plugin.unload()
    await host.settled()
    expect(steps(events)).toEqual(
      ['registered', 'loaded', 'initialized', 'started', 'stopped', 'unloaded'].map((step) => `a ${step}`),
    )
    await expect(host.call('a.echo')).rejects.toMatchObject({ code: 'not-found' })
  })

  test('plugins start after their dependencies, stop before them, and follow them back', async () => {
    const host = await testHost()
    const [started, stopped] = [heard(host, 'plugin.started'), heard(host, 'plugin.stopped')]
    await host.loadAll([
      needing('top', 'middle'),
      needing('middle', { name: 'base', version: '^1.0.0' }),
      needing('base'),
    ])
    await host.plugin('base').stop()
    await expect(host.call('top.echo')).rejects.toMatchObject({ code: 'unavailable', message: 'top is stopped.' })
    await host.plugin('base').start()
    await host.settled()
    const names = (events) => events.map(({ payload }) => payload.plugin).join(' ')
    expect(names(started)).toBe('base middle top base middle top')
    expect(names(stopped)).toBe('top middle base')
  })

  test.each([true, false])('a broken plugin fails alone, with its dependents (lazy: %s)', async (lazy) => {
    const host = await testHost()
    const entries = [
      needing('x', 'y'),
      needing('y', 'x'),
      needing('orphan', 'nobody'),
      needing('picky', { name: 'fine', version: '>=2' }),
      needing('fine'),
      { path: probeFolder('thief', { capabilities: ['fine.echo'] }), grant: ['provide:fine.echo'] },
      { path: '/nowhere/at/all' },
    ].map((entry) => ({ ...entry, lazy }))
    const broken = [{ ...needing('broken'), config: { phases: { start: failure } } }, needing('child', 'broken')]
    const { plugins, failures } = await host.loadAll([...entries, ...broken])
    expect(plugins.map(({ name }) => name)).toEqual(['fine'])
    expect(Object.fromEntries(failures.map(({ name, fault }) => [name, fault.message]))).toEqual({
      x: expect.stringContaining('x -> y -> x'),
      y: expect.stringContaining('y -> x -> y'),
      orphan: expect.stringContaining('orphan depends on nobody, which is not loaded'),
      picky: 'picky depends on fine >=2, and the version here is 1.0.0.',
      thief: 'thief cannot provide fine.echo: fine already does.',
      undefined: expect.stringContaining('does not exist'),
      broken: 'Not today',
      child: expect.stringMatching(/child depends on broken.*Not today/),
    })
    await host.load(probeFolder('nobody'))
    expect(await host.call('orphan.echo', 1)).toBe(1)
  })

  test('a plugin that listens to nothing stays unloaded until its first call', async () => {
    const host = await testHost()
    const { plugins } = await host.loadAll([
      { path: probeFolder('quiet', { depends: ['base'] }) },
      { path: probeFolder('base') },
      { path: probeFolder('keen', { listens: ['keen.x'] }) },
    ])
    expect(plugins.map(({ state }) => state)).toEqual(['registered', 'registered', 'started'])
    expect(await Promise.all([1, 2, 3].map(() => host.call('quiet.count')))).toEqual([1, 2, 3])
    expect(plugins.map(({ state }) => state)).toEqual(['started', 'started', 'started'])
  })

  test('stopping refuses new calls and waits for running ones', async () => {
    const host = await testHost()
    await host.use({ name: 'app', start: (ctx) => ctx.provide('app.wait', () => sleep(50, 'done')) })
    const plugin = await host.load(probeFolder('a', { uses: ['app.wait'] }), { grant: 'all' })
    const order = []
    const running = host.call('a.call', { capability: 'app.wait' }).then(({ value }) => order.push(value))
    const stopping = plugin.stop().then(() => order.push('stopped'))
    await expect(host.call('a.echo')).rejects.toMatchObject({ code: 'unavailable' })
    await Promise.all([running, stopping])
    expect(order).toEqual(['done', 'stopped'])
  })

  test('a trusted plugin has the same lifecycle, and all that it registered is undone', async () => {
    const host = await testHost()
    const log = []
    const version = (number) => ({
      name: 'app',
      version: `${number}.0.0`,
      restore: (state) => log.push(`restore ${state}`),
      start(ctx) {
        ctx.provide('app.version', () => [number, ctx.config])
        ctx.on('news.*', () => log.push(`heard by ${number}`))
        ctx.defer(() => log.push(`undone ${number}`))
      },
      save: () => 'state',
      stop: () => log.push(`stop ${number}`),
    })
    const plugin = await host.use(version(1), { config: { a: 1 } })
    await plugin.configure({ a: 2 })
    await plugin.swap(version(2))
    expect(await host.call('app.version')).toEqual([2, { a: 2 }])
    host.emit('news.a')
    await plugin.stop()
    host.emit('news.b')
    await host.settled()
    expect(log).toEqual(['restore state', 'stop 1', 'undone 1', 'heard by 2', 'stop 2', 'undone 2'])
    expect(host.capabilities()).toEqual([])
  })

  test('calls wait while a trusted plugin restarts, and are told why if that fails', async () => {
    const host = await testHost()
    let starts = 0
    const plugin = await host.use({
      name: 'app',
      async start(ctx) {
        const number = ++starts
        await sleep(10)
        if (number === 3) throw new Error('Not today')
        ctx.provide('app.number', () => number)
        if (number === 1) ctx.provide('app.first', () => null)
      },
    })
    const restarted = plugin.restart()
    await expect.poll(() => starts, { interval: 1 }).toBe(2)
    const [number, first] = await Promise.all([host.tryCall('app.number'), host.tryCall('app.first'), restarted])
    expect([number.value, first.fault.code]).toEqual([2, 'not-found'])
    await expect(plugin.restart()).rejects.toThrow('Not today')
    await expect(host.call('app.number')).rejects.toThrow('app failed to start: Not today')
    await plugin.start()
    expect(await host.call('app.number')).toBe(4)
    await plugin.unload()
    await host.use({ name: 'other', start: (ctx) => ctx.provide('app.number', () => 0) })
    expect(await host.call('app.number')).toBe(0)
  })

  test.each([
    [{ limit: { fuel: 1 } }, 'limit is not an option. Did you mean limits?'],
    [{ timeout: '1s' }, 'timeout is not an option. Did you mean limits: { timeout }?'],
  ])('the option %j is refused, and not passed over', async (options, message) => {
    const host = await testHost()
    await expect(testHost(options)).rejects.toThrow(message)
    await expect(host.load(probeFolder('a'), options)).rejects.toThrow(message)
    const plugin = await host.load(probeFolder('a'))
    await expect(plugin.swap(probeFolder('a'), options)).rejects.toThrow(message)
  })

  test("a purge after an unload erases the data, and never a successor's", async () => {
    const host = await testHost()
    const load = () => host.load(probeFolder('a', { permissions: ['kv'] }))
    const use = async (capability) => (await host.call('a.call', { capability, input: { key: 'k', value: 1 } })).value
    const first = await load()
    await use('kv.set')
    await first.unload()
    const second = await load()
    await expect(first.unload({ purge: true })).rejects.toThrow('The data of a was not purged')
    expect(await use('kv.get')).toBe(1)
    await second.unload()
    await second.unload({ purge: true })
    await load()
    expect(await use('kv.get')).toBe(null)
  })

  test('a name is taken once, whatever its letter case, and a closed host takes none', async () => {
    const host = await testHost()
    const folder = probeFolder('a')
    await host.load(folder)
    await expect(host.load(folder, { as: 'A' })).rejects.toThrow(/already loaded/)
    await expect(host.load(folder, { as: 'kv' })).rejects.toThrow(/reserves/)
    await host.close()
    await expect(host.load(folder)).rejects.toMatchObject({ code: 'unavailable' })
  })
})

describe.each(['single', 'pool', 'per-call'])('configuration of %s', (instances) => {
  test('has defaults and a version, and a rejected change is rolled back', async () => {
    const host = await testHost()
    const config = { type: 'object', properties: { keep: { type: 'integer', default: 10 } } }
    const folder = probeFolder('a', { config, instances })
    await expect(host.load(folder, { config: { keep: 'all' } })).rejects.toThrow(/configuration of a.*\n.*\/keep/)
    const plugin = await host.load(folder)
    const everywhere = async () =>
      new Set((await Promise.all([1, 2, 3, 4].map(() => host.call('a.config')))).map(({ keep }) => keep))
    expect(await everywhere()).toEqual(new Set([10]))
    const [before, version, after] = await Promise.all([
      host.call('a.config'),
      plugin.configure({ keep: 1 }),
      sleep(0).then(everywhere),
    ])
    expect([before, version, after]).toEqual([{ keep: 10 }, 2, new Set([1])])
    await expect(plugin.configure({ keep: 2, phases: { configure: failure } })).rejects.toThrow('Not today')
    await expect(plugin.configure({ keep: 0.5 })).rejects.toMatchObject({ code: 'invalid-input' })
    expect(await everywhere()).toEqual(new Set([1]))
    expect(plugin.config).toEqual({ version: 2, value: { keep: 1 } })
  })
})

describe('hot swap', () => {
  test.each(WAITING)('200 swaps under constant calls and events lose none, and no state (%s)', async (placement) => {
    const host = await testHost()
    const versions = ['1.0.0', '1.0.1'].map((version) => probeFolder('a', { version, listens: ['tick.one'] }))
    const config = { events: { 'tick.one': { run: 'count' } } }
    const plugin = await host.load(versions[0], { placement, grant: 'all', config })
    let [swapping, sent] = [true, 0]
    const counts = []
    const callers = [1, 2, 3].map(async () => {
      while (swapping) {
        host.emit('tick.one')
        sent += 2
        counts.push(await host.call('a.count'))
        await sleep(0)
      }
    })
    for (let swap = 1; swap <= 200; swap++) await Promise.all([plugin.swap(versions[swap % 2]), sleep(1)])
    swapping = false
    await Promise.all(callers)
    await host.settled()
    expect(counts.length).toBeGreaterThan(200)
    expect(counts.every((count, at) => at === 0 || count > counts[at - 1])).toBe(true)
    expect(await host.call('a.count')).toBe(sent + 1)
  })

  test.each([
    ['fails to start', () => [probeFolder('a'), { config: { phases: { start: { run: 'panic' } } } }], /probe panicked/],
    ['rejects the state', () => [probeFolder('a'), { config: { phases: { restore: failure } } }], /Not today/],
    ['is no plugin', () => [pluginFolder({ name: 'a' }, new Uint8Array(9))], /plugin\.wasm/],
    ['does not suit a dependent', () => [probeFolder('a', { version: '2.0.0' })], /b depends on a \^1/],
    ['closes a cycle', () => [probeFolder('a', { depends: ['b'] })], /a -> b -> a/],
  ])('the old version stays if the new one %s', async (_, next, message) => {
    const host = await testHost()
    await host.loadAll([needing('a'), needing('b', { name: 'a', version: '^1' })])
    await host.call('a.count')
    await expect(host.plugin('a').swap(...next())).rejects.toThrow(message)
    expect(await host.call('a.count')).toBe(2)
  })

  test("a call that a swap has held meets the new version's schemas", async () => {
    const host = await testHost()
    let open = (_) => {}
    const gate = new Promise((resolve) => {
      open = resolve
    })
    await host.use({ name: 'gate', start: (ctx) => ctx.provide('gate.wait', () => gate) })
    const typed = (id, type) => ({ id, input: { type }, output: { type: 'string' } })
    const before = [{ id: 'a.echo', output: { type: 'number' } }, 'a.call', 'a.count', 'a.loose.echo']
    const plugin = await host.load(probeFolder('a', { capabilities: before, uses: ['gate.wait'] }), { grant: 'all' })
    const running = host.call('a.call', { capability: 'gate.wait' })
    const swap = plugin.swap(
      probeFolder('a', { capabilities: [typed('a.echo', 'string'), typed('a.loose.echo', 'number')] }),
    )
    await expect.poll(() => host.kernel.plugins.get('a').queue.depth, { timeout: 10_000 }).toBe(1)
    const held = [
      host.tryCall('a.echo', 'a'),
      host.tryCall('a.echo', 1),
      host.tryCall('a.loose.echo', 1),
      host.tryCall('a.count'),
    ]
    open(null)
    await Promise.all([running, swap])
    const results = (await Promise.all(held)).map(({ value, fault }) => value ?? fault.code)
    expect(results).toEqual(['a', 'invalid-input', 'invalid-output', 'not-found'])
  })

  test('the limits that are not given again stay, and so does the configuration as it was given', async () => {
    const host = await testHost()
    const config = { customer: 1 }
    const plugin = await host.load(probeFolder('a'), { config, limits: { fuel: 1e8, timeout: 9000 } })
    config.customer = 2
    await plugin.swap(probeFolder('a'), { limits: { timeout: 8000 } })
    expect(plugin.limits).toMatchObject({ fuel: 1e8, timeout: 8000 })
    expect(await plugin.call('a.config')).toEqual({ customer: 1 })
  })

  test("a trusted plugin's own limits change with the version, and the operator's stay", async () => {
    const host = await testHost()
    const plugin = await host.use({ name: 'app', limits: { timeout: '60s' } }, { limits: { queue: 5 } })
    expect(plugin.limits.timeout).toBe(60_000)
    await plugin.swap({ name: 'app', limits: { timeout: '90s', queue: 7 } })
    expect(plugin.limits).toMatchObject({ timeout: 90_000, queue: 5 })
  })

  test('capabilities change with the version, and all does not grow', async () => {
    const host = await testHost()
    await host.load(probeFolder('b'))
    const plugin = await host.load(probeFolder('a', { uses: ['b.echo'] }), { grant: 'all' })
    await plugin.swap(probeFolder('a', { uses: ['b.*'], capabilities: ['a.call', 'a.new.echo'] }))
    expect(await host.call('a.new.echo', 1)).toBe(1)
    await expect(host.call('a.count')).rejects.toMatchObject({ code: 'not-found' })
    expect((await host.call('a.call', { capability: 'b.echo' })).ok).toBe(true)
    expect((await host.call('a.call', { capability: 'b.count' })).fault.code).toBe('denied')
  })
})

describe('supervision', () => {
  test('its times take units, and what is no time is refused', async () => {
    const host = await testHost({ supervision: { health: '30s', crashes: 1, coolDown: '1h' } })
    await host.load(probeFolder('a'))
    await sleep(30)
    expect(await phasesOf(host, 'a')).toEqual(['init', 'start'])
    await host.tryCall('a.panic')
    await expect(host.call('a.count')).rejects.toThrow('cooling down for')
    await expect(testHost({ supervision: { health: 'often' } })).rejects.toThrow('"often" is not a time')
  })

  test('a crashed plugin restarts with back-off, and cools down after repeated crashes', async () => {
    const host = await testHost({ supervision: { backoff: 40, crashes: 4, coolDown: 400 } })
    const crashes = heard(host, 'plugin.crashed')
    const plugin = await host.load(probeFolder('a'))
    const times = []
    for (let n = 0; n < 4; n++) times.push((await host.tryCall('a.panic')).usage.ms)
    expect(times[2]).toBeGreaterThan(30)
    expect(times[3]).toBeGreaterThan(60)
    await expect(host.call('a.count')).rejects.toMatchObject({
      code: 'unavailable',
      transient: true,
      message: expect.stringMatching(/cooling down/),
    })
    expect(plugin.stats()).toMatchObject({ crashes: 4, coolingDown: true, healthy: false })
    await sleep(410)
    expect(await host.call('a.count')).toBe(1)
    expect(crashes).toHaveLength(4)
  })

  test("cancellations, bad input and a caller's own limits never count", async () => {
    const host = await testHost({ supervision: { crashes: 1 } })
    const capabilities = [{ id: 'a.spin', input: { type: 'object' } }, 'a.fail']
    const plugin = await host.load(probeFolder('a', { capabilities, instances: 'pool' }), { limits: { fuel: 'none' } })
    await host.tryCall('a.spin', {}, { signal: AbortSignal.timeout(10) })
    await host.tryCall('a.spin', 'bad')
    await host.tryCall('a.spin', {}, { limits: { fuel: 1e6 } })
    await host.tryCall('a.fail', { code: 'x', message: 'y' })
    expect(plugin.stats()).toMatchObject({ faults: 4, crashes: 0, coolingDown: false })
  })

  test('health checks run by themselves, and a plugin with the grant reads them and restarts', async () => {
    const host = await testHost({ supervision: { health: 10 } })
    const events = heard(host, 'plugin.unhealthy')
    await host.load(probeFolder('sick'), { config: { phases: { health: failure } } })
    await host.load(probeFolder('doctor', { permissions: ['admin:read', 'admin:restart'] }), { grant: 'all' })
    await host.call('sick.count')
    await expect.poll(() => events[0]?.payload).toMatchObject({ plugin: 'sick', message: 'Not today' })
    const { value } = await host.call('doctor.call', { capability: 'admin.stats' })
    expect(value[0]).toMatchObject({
      name: 'sick',
      healthy: false,
      calls: 1,
      capabilities: { 'sick.count': { calls: 1 } },
    })
    const restart = (plugin) => host.call('doctor.call', { capability: 'admin.restart', input: { plugin } })
    expect((await restart('sick')).ok).toBe(true)
    expect(await host.call('sick.count')).toBe(1)
    expect((await restart('doctor')).fault.code).toBe('deadlock')
  })

  test('an idle instance retires only if its state can be saved', async () => {
    const host = await testHost()
    const limits = { idle: '20ms' }
    const saver = await host.load(probeFolder('a'), { limits })
    const pool = await host.load(probeFolder('b', { instances: 'pool' }), { limits })
    const mute = await host.load(pluginFolder({ name: 'c' }, await guest()), { limits })
    await host.call('a.count')
    await expect.poll(() => [saver, pool].map((plugin) => plugin.stats().memory)).toEqual([0, 0])
    await sleep(50)
    expect(mute.stats().instances).toBe(1)
    expect(await host.call('a.count')).toBe(2)
  })

  test("the host's memory budget retires the longest unused, and refuses when nothing can go", async () => {
    const host = await testHost({ memory: '24MiB' })
    const names = ['a', 'b', 'c', 'd', 'e', 'f']
    for (const round of [1, 2]) {
      for (const name of names) {
        if (round === 1) await host.load(probeFolder(name))
        await host.call(`${name}.hog`, { bytes: 8e6 })
        expect(await host.call(`${name}.count`)).toBe(round)
      }
    }
    await expect.poll(() => host.stats().reduce((sum, { memory }) => sum + memory, 0)).toBeLessThan(24 * 2 ** 20)
    await host.load(pluginFolder({ name: 'large' }, await guest({ memory: '400' })))
    await expect(host.load(probeFolder('late'))).rejects.toMatchObject({
      code: 'overloaded',
      message: expect.stringMatching(/24 MiB/),
    })
  })
})
