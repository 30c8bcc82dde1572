import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { probeFolder, ROOT, tempFolder, testHost } from '../support/host.ts'

test.each([
  [10_000, 'inline'],
  [1000, 'worker'],
])(
  '%i cycles of load and unload leave nothing, and the process then exits (%s)',
  { timeout: 180_000 },
  async (cycles, placement) => {
    const folder = probeFolder('probe', { listens: ['tick.*'], hooks: ['notes.*'] })
    const script = join(ROOT, 'test/kernel/load-cycles.js')
    const { stdout } = await promisify(execFile)(process.execPath, [
      '--expose-gc',
      script,
      folder,
      tempFolder(),
      cycles,
      placement,
    ])
    const { before, after } = JSON.parse(stdout)
    expect(after).toMatchObject({ timers: 0, listeners: 0, plugins: 0 })
    expect(after.bytes - before.bytes).toBeLessThan(1.5 * 2 ** 20)
  },
)

test('500 tenants are told apart, three bad ones harm no other, and the usage adds up', async () => {
  const host = await testHost()
  const billed = new Map()
  host.onUsage(({ plugin, fuel }) => billed.set(plugin, (billed.get(plugin) ?? 0) + fuel))
  await host.use({
    name: 'crm',
    start: (ctx) => ctx.provide('crm.lookup', async (n, { caller }) => `${caller} asks ${n}`),
  })
  host.on('flood.*', () => {})
  const folder = probeFolder('transform', { uses: ['crm.lookup'], emits: ['flood.*'] })
  const tenants = []
  for (let id = 0; id < 500; id++) {
    tenants.push(await host.load(folder, { as: `customer_${id}`, grant: 'all', config: { id }, limits: { fuel: 1e9 } }))
  }
  const loading = new Map(billed)
  const spent = new Map()
  async function call(tenant, action, input) {
    const outcome = await tenant.tryCall(`transform.${action}`, input)
    spent.set(tenant.name, (spent.get(tenant.name) ?? 0) + outcome.usage.fuel)
    return outcome.ok ? outcome.value : outcome.fault.code
  }

  const [spinner, crasher, flooder, ...others] = tenants
  const bad = Promise.all([
    call(spinner, 'spin', {}),
    call(crasher, 'panic'),
    call(flooder, 'emit', { topic: 'flood.x', times: 1e9 }),
  ])
  for (const round of [1, 2, 3]) {
    const answers = others.map(async (tenant, at) => {
      const lookup = await call(tenant, 'call', { capability: 'crm.lookup', input: round })
      expect(lookup.value).toBe(`customer_${at + 3} asks ${round}`)
      expect([await call(tenant, 'config'), await call(tenant, 'count')]).toEqual([{ id: at + 3 }, round])
    })
    await Promise.all(answers)
  }
  expect(await bad).toEqual(['out-of-fuel', 'trap', 'out-of-fuel'])
  for (const { name } of tenants) expect(billed.get(name)).toBe(loading.get(name) + spent.get(name))
  expect(
    host
      .stats()
      .slice(1)
      .map(({ fuel }) => fuel),
  ).toEqual([...billed.values()])
})

test('no sequence of operations leaks, loses a reply or changes the order', async () => {
  const names = ['a', 'b', 'c']
  const folders = {
    a: probeFolder('a', { listens: ['tick.*'], uses: ['*'] }),
    b: probeFolder('b', { listens: ['tick.*'], uses: ['*'], depends: ['a'] }),
    c: probeFolder('c', { listens: ['tick.*'], uses: ['*'], instances: 'pool' }),
  }
  const operation = fc.record({
    what: fc.constantFrom(
      ...'load load unload stop start restart swap configure crash call call call relay emit emit'.split(' '),
    ),
    name: fc.constantFrom(...names),
    other: fc.constantFrom(...names),
    wait: fc.boolean(),
  })
  const expected = ['not-found', 'unavailable', 'invalid-plugin', 'trap', 'deadlock']

  async function run(operations, placement) {
    const host = await testHost({ supervision: { backoff: 1, crashes: Infinity } })
    const load = (name) => host.load(folders[name], { grant: 'all', placement })
    for (const name of names) await load(name)
    const answered = { a: [], b: [], c: [] }
    const pending = []
    for (const [n, { what, name, other, wait }] of operations.entries()) {
      const actions = {
        load: () => load(name),
        swap: () => host.plugin(name).swap(folders[name]),
        configure: () => host.plugin(name).configure({ n }),
        crash: () => host.call(`${name}.panic`),
        call: async () => answered[name].push([n, await host.call(`${name}.echo`, n)]),
        relay: () => host.call(`${name}.call`, { capability: `${other}.count` }),
        emit: () => host.emit('tick.next', n),
      }
      const action = actions[what] ?? (() => host.plugin(name)[what]())
      const done = (async () => action())().catch((fault) => expect(expected, fault.stack).toContain(fault.code))
      pending.push(done)
      if (wait) await done
    }
    await Promise.all(pending)
    await host.settled()

    const ascending = (list) => expect(list).toEqual([...new Set(list)].sort((x, y) => x - y))
    for (const name of names) {
      for (const [sent, got] of answered[name]) expect(got).toBe(sent)
      if (name === 'c') continue
      ascending(answered[name].map(([sent]) => sent))
      const { value = [] } = await host.tryCall(`${name}.seen`)
      ascending(value.filter(({ kind }) => kind === 'event').map(({ payload }) => payload))
    }
    for (const { name, state, instances, queue } of host.stats()) {
      expect(queue).toMatchObject({ running: 0, depth: 0 })
      expect(instances).toBeLessThanOrEqual(state !== 'started' ? 0 : name === 'c' ? 4 : 1)
      if (state === 'started') expect(await host.call(`${name}.echo`, 1)).toBe(1)
      if (name === 'b' && state === 'started') expect(host.plugin('a').state).toBe('started')
    }
    await host.close()
    expect([host.capabilities(), host.kernel.memory.used, await host.dispatch('tick.last')]).toEqual([[], 0, []])
  }

  const sequence = fc.array(operation, { minLength: 10, maxLength: 60 })
  const runs = Number(process.env.PROPERTY_RUNS ?? 300)
  await fc.assert(
    fc.asyncProperty(sequence, (operations) => run(operations, 'inline')),
    { seed: 2027, numRuns: runs, timeout: 20_000 },
  )
  await fc.assert(
    fc.asyncProperty(sequence, (operations) => run(operations, 'worker')),
    { seed: 2028, numRuns: runs / 30, timeout: 20_000 },
  )
}, 240_000)
