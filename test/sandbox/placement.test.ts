import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { guest } from '../support/guest.ts'
import { nodeOf, PLACEMENTS, pluginFolder, probeFolder, ROOT, testHost, WAITING } from '../support/host.ts'
import { timed } from '../support/timed.ts'

const ENDLESS = { fuel: 'none' }
/** These measure time on a machine that other tests keep busy, so a bad moment gets another try. */
const TIMED = { retry: 5 }

describe.each(PLACEMENTS)('%s', (placement) => {
  test('a timeout ends a spinning guest within 50 ms', TIMED, async () => {
    const host = await testHost()
    await host.load(probeFolder('probe'), { placement, limits: { ...ENDLESS, timeout: '200ms' } })
    const { fault, ms, wall } = await timed(() => host.tryCall('probe.spin', {}))
    expect(fault).toMatchObject({ code: 'timeout', details: { limit: 'timeout', value: 200 } })
    expect(wall).toBeGreaterThanOrEqual(195)
    expect(ms).toBeLessThan(250)
  })

  test('single keeps its state, and per-call leaves nothing of one call for the next', async () => {
    const host = await testHost()
    await host.load(probeFolder('one'), { placement })
    await host.load(probeFolder('fresh', { instances: 'per-call' }), { placement })
    const thrice = async (id) => [await host.call(id), await host.call(id), await host.call(id)]
    expect(await thrice('one.count')).toEqual([1, 2, 3])
    expect(await thrice('fresh.count')).toEqual([1, 1, 1])
    expect(new Set(await thrice('fresh.random')).size).toBe(3)
    await host.call('fresh.hog', { bytes: 8e6 })
    expect((await host.tryCall('fresh.count')).usage.memory).toBeLessThan(4e6)
  })

  test.each(['rust', 'go', 'ts'])(
    'per-call in %s does not start again after growth, and burns the same',
    async (language) => {
      const host = await testHost()
      const entries = []
      await host.load(probeFolder('p', { instances: 'per-call' }, language), { placement })
      host.onUsage(({ kind }) => entries.push(kind))
      const rounds = []
      for (let round = 0; round < 3; round++) {
        const [small, big] = [await host.tryCall('p.count'), await host.tryCall('p.hog', { bytes: 12e6 })]
        expect([small.value, big.value]).toEqual([1, 12e6])
        rounds.push([small, big].map(({ usage }) => [usage.memory, language === 'rust' && usage.fuel]))
      }
      expect(rounds).toEqual([rounds[0], rounds[0], rounds[0]])
      expect(entries).toEqual(Array(6).fill('call'))
    },
  )

  test.each([
    [
      'growth, and keeps what its start function wrote',
      `(data (i32.const 20000) "x") (start $setup)
       (func $setup (i32.store8 (i32.const 20000) (i32.const 0)) (i32.store8 (i32.const 30000) (i32.const 1)))`,
      '(i32.or (i32.load8_u (i32.const 20000)) (i32.ne (i32.load8_u (i32.const 30000)) (i32.const 1)))',
      '(i32.store8 (i32.const 30000) (i32.const 2)) (drop (memory.grow (i32.const 1)))',
    ],
    ['memory', '', '(i32.load (i32.const 0))', '(i32.store (i32.const 0) (i32.const 1))'],
    ['a global', '(global $g (mut i32) (i32.const 0))', '(global.get $g)', '(global.set $g (i32.const 1))'],
    ['growth', '', '(i32.sub (memory.size) (i32.const 1))', '(drop (memory.grow (i32.const 1)))'],
    [
      'a table',
      '(table $t 1 funcref) (elem declare func $nil)',
      '(i32.eqz (ref.is_null (table.get $t (i32.const 0))))',
      '(table.set $t (i32.const 0) (ref.func $nil))',
    ],
    [
      'a dropped segment',
      '(data $d "x")',
      '(memory.init $d (i32.const 0) (i32.const 0) (i32.const 1)) (i32.const 0)',
      '(data.drop $d)',
    ],
  ])('per-call forgets %s', async (_, declarations, remembered, change) => {
    const host = await testHost()
    const binary = await guest({ declarations, invoke: `${remembered} (if (then unreachable)) ${change}` })
    await host.load(pluginFolder({ name: 'p', capabilities: ['p.run'], instances: 'per-call' }, binary), { placement })
    for (const input of [1, 2, 3]) expect(await host.call('p.run', input)).toBe(input)
  })
})

describe.each(WAITING)('%s', (placement) => {
  test('while guests spin, timers are on time and another plugin answers', TIMED, async () => {
    const host = await testHost()
    await host.load(probeFolder('other'), { placement })
    const spinners = placement === 'inline' ? ['a', 'b', 'c', 'd', 'e', 'f'] : ['a']
    for (const name of spinners)
      await host.load(probeFolder(name, { instances: 'pool' }), { placement, limits: ENDLESS })
    const done = new AbortController()
    const spinning = Promise.all(spinners.map((name) => host.tryCall(`${name}.spin`, {}, { signal: done.signal })))
    let latest = 0
    for (let round = 0; round < 15; round++) {
      latest = Math.max(latest, (await timed(() => sleep(5, {}))).ms - 5)
      expect(await host.call('other.echo', round)).toBe(round)
    }
    expect(host.plugin('a').stats().queue.running).toBe(1)
    done.abort()
    await spinning
    expect(latest).toBeLessThan(20)
  })

  test('a signal frees the caller within 50 ms, and stops an instance of a pool', TIMED, async () => {
    const host = await testHost()
    const plugin = await host.load(probeFolder('probe', { instances: 'pool' }), { placement, limits: ENDLESS })
    const { fault, ms } = await timed(() => host.tryCall('probe.spin', {}, { signal: AbortSignal.timeout(50) }))
    expect(fault.code).toBe('cancelled')
    expect(ms).toBeLessThan(100)
    await expect.poll(() => plugin.stats().queue.running).toBe(0)
    expect(plugin.stats()).toMatchObject({ instances: 0, crashes: 0 })
  })

  test('a single instance finishes a cancelled call unheard, and keeps its state', async () => {
    const host = await testHost()
    const gate = Promise.withResolvers()
    await host.use({ name: 'slow', start: (ctx) => ctx.provide('slow.wait', () => gate.promise) })
    await host.load(probeFolder('probe', { uses: ['slow.wait'] }), { placement, grant: 'all' })
    await host.call('probe.count')
    const cancelled = host.call('probe.call', { capability: 'slow.wait' }, { signal: AbortSignal.timeout(20) })
    await expect(cancelled).rejects.toMatchObject({ code: 'cancelled' })
    gate.resolve()
    expect(await host.call('probe.count')).toBe(2)
  })

  test('a timeout ends a guest that waits, and cancels what it waits for', async () => {
    const host = await testHost()
    let aborted = ''
    const wait = (_, { signal }) =>
      new Promise(() => signal.addEventListener('abort', () => (aborted = signal.reason.code)))
    await host.use({ name: 'slow', start: (ctx) => ctx.provide('slow.wait', wait) })
    await host.load(probeFolder('probe', { uses: ['slow.wait'] }), { placement, grant: 'all' })
    const call = host.call('probe.call', { capability: 'slow.wait' }, { limits: { timeout: 200 } })
    await expect(call).rejects.toMatchObject({ code: 'timeout' })
    expect(aborted).toBe('cancelled')
  })
})

test('instances share threads past maxThreads, and a nested call runs on top of its caller', async () => {
  const host = await testHost({ maxThreads: 1 })
  await host.load(probeFolder('inner'), { placement: 'worker' })
  await host.load(probeFolder('outer', { uses: ['inner.*'] }), { placement: 'worker', grant: 'all' })
  expect(await host.call('outer.call', { capability: 'inner.echo', input: 7 })).toEqual({ ok: true, value: 7 })
})

test('a sync plugin reaches what answers at once, and nothing else', async () => {
  const host = await testHost()
  await host.use({
    name: 'app',
    start(ctx) {
      ctx.provide('app.now', () => 1)
      ctx.provide('app.later', async () => 2)
    },
  })
  await host.load(probeFolder('near'), { placement: 'sync' })
  await host.load(probeFolder('far'), { placement: 'worker' })
  await host.load(probeFolder('probe', { uses: ['*'] }), { placement: 'sync', grant: 'all' })
  const reach = (capability) => host.callSync('probe.call', { capability }).fault?.code ?? 'ok'
  const reached = ['clock.now', 'app.now', 'near.count', 'app.later', 'far.count', 'probe.count'].map(reach)
  expect(reached).toEqual(['ok', 'ok', 'ok', 'unavailable', 'unavailable', 'deadlock'])
  expect(await host.call('far.count')).toBe(1)
  expect(() => host.callSync('far.count')).toThrow(/cannot answer at once/)
})

test("a caller at the end of its stack cannot crash another plugin's instance", async () => {
  const host = await testHost()
  await host.load(probeFolder('victim'), { placement: 'sync' })
  const diver = await guest({
    declarations: `(func $dive (param $depth i32)
      (if (i32.eqz (i32.and (local.get $depth) (i32.const 7))) (then
        (drop (call $call (text "victim.count") (msgpack "\\c0"))) (call $free)))
      (call $dive (i32.add (local.get $depth) (i32.const 1))))`,
    invoke: '(call $dive (i32.const 0))',
  })
  await host.load(pluginFolder({ name: 'diver', capabilities: ['diver.run'], uses: ['victim.*'] }, diver), {
    placement: 'sync',
    grant: 'all',
  })
  expect(() => host.callSync('diver.run')).toThrow(/stack overflowed/)
  expect(host.plugin('victim').stats()).toMatchObject({ crashes: 0, queue: { running: 0 } })
  expect(host.callSync('victim.count')).toBeGreaterThan(100)
})

test('the same calls burn the same fuel in every placement, on every version of Node', () => {
  const runs = [20, 22, 24, 26].flatMap((version) => {
    const output = execFileSync(nodeOf(version), [join(ROOT, 'test/sandbox/burn-fuel.js')], {
      stdio: 'pipe',
      encoding: 'utf8',
    })
    return Object.values(JSON.parse(output))
  })
  expect(runs.length).toBeGreaterThanOrEqual(9)
  expect(runs[0].map(([end]) => end)).toEqual(['ok', 'ok', 'ok', 'ok', 'out-of-fuel'])
  for (const run of runs) expect(run).toEqual(runs[0])
})
