import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { connect } from '@nats-io/transport-node'
import { expect, test } from 'vitest'
import { probeFolder } from '../support/host.ts'
import { eventually, sharedNats } from './nodes.ts'

const newCluster = sharedNats()
const POOL = { instances: 'pool' }

/** One node with the plugin `far`, and one without. */
async function pair(manifest = POOL, options = {}) {
  const node = newCluster()
  const [there, here] = [await node(), await node()]
  await there.load(probeFolder('far', manifest), { grant: 'all', ...options })
  return { node, there, here }
}

const share = (host, id, run, options?) =>
  host.use({ name: 'crm', version: '1.0.0', start: (ctx) => void ctx.provide(id, run, options) }, { local: false })

test('a capability that is not local is listed, and called on a node that has it', async () => {
  const { here, there } = await pair()
  const value = { text: 'é😀', bytes: Uint8Array.of(1), date: new Date(5), wide: 2n ** 63n }
  const [remote, local] = [await here.tryCall('far.echo', value), await there.tryCall('far.echo', value)]
  expect(remote.value).toEqual(value)
  expect(remote.usage.fuel / local.usage.fuel).toBeGreaterThan(0.5)
  expect(await here.call('far/far.echo', 1)).toBe(1)
  expect(here.capabilities()).toEqual(there.capabilities())
  expect(here.plugins()).toEqual([])
})

test('the nodes of a queue group share the calls, and each call runs once', async () => {
  const { node, there, here } = await pair()
  const third = await node()
  await third.cluster.adopt()
  const runs = [there, third].map((host) => {
    const entries = []
    host.onUsage((entry) => entry.kind === 'call' && entries.push(entry))
    return entries
  })
  for (let n = 0; n < 60; n++) await here.call('far.echo', n)
  expect(runs.flat()).toHaveLength(60)
  expect(Math.min(...runs.map(({ length }) => length))).toBeGreaterThan(5)
})

test.each([
  ['far.spin', null, { limits: { fuel: 1e6 } }, { code: 'out-of-fuel', details: { value: 1e6 } }],
  ['far.spin', null, { limits: { fuel: 'none', timeout: 200 } }, { code: 'timeout' }],
  ['far.hog', { bytes: 2e7 }, { limits: { memory: '8MiB' } }, { code: 'out-of-memory' }],
  ['far.panic', null, {}, { code: 'trap', message: expect.stringContaining('probe panicked') }],
  ['far.fail', { code: 'mine', message: 'No' }, { traceId: 'abc' }, { code: 'failed', traceId: 'abc' }],
  ['far.ecko', null, {}, { code: 'not-found' }],
])('%s with %j and %j fails as it would locally', async (id, input, options, fault) => {
  const { here, there } = await pair()
  for (const host of [there, here]) await expect(host.call(id, input ?? {}, options)).rejects.toMatchObject(fault)
})

test('the caller, the trace, the values and the progress travel', async () => {
  const { here, there } = await pair()
  await share(there, 'crm.who', (_, { caller, traceId, values, progress }) => {
    progress('half')
    return { caller, traceId, values }
  })
  await here.load(probeFolder('near', { uses: ['crm.who'] }), { grant: 'all' })
  const options = { traceId: 'abc', values: { user: 7 } }
  const { value } = await here.call('near.call', { capability: 'crm.who' }, options)
  expect(value).toEqual({ caller: 'near', ...options })
  const steps = []
  await here.call('crm.who', null, { onProgress: (step) => steps.push(step) })
  expect(steps).toEqual(['half'])
})

test.each(['cancelled', 'timeout'])('a call that ends as %s is stopped on its node', async (code) => {
  const { here, there } = await pair()
  const controller = new AbortController()
  let stopped = false
  await share(there, 'crm.wait', async (_, { signal }) => {
    if (code === 'cancelled') controller.abort()
    await once(signal, 'abort')
    stopped = true
  })
  const options = code === 'timeout' ? { limits: { timeout: 500 } } : { signal: controller.signal }
  await expect(here.call('crm.wait', null, options)).rejects.toMatchObject({ code })
  await eventually(() => expect(stopped).toBe(true), 5000)
})

test('grants and schemas are checked as they are locally', async () => {
  const { here } = await pair({ ...POOL, capabilities: [{ id: 'far.echo', input: { type: 'string' } }, 'far.count'] })
  await here.load(probeFolder('near', { uses: ['far.echo', 'far.count'] }), { grant: ['use:far.echo'] })
  const use = (capability, input?) => here.call('near.call', { capability, input })
  expect(await use('far.echo', 'a')).toEqual({ ok: true, value: 'a' })
  expect((await use('far.echo', 1)).fault.code).toBe('invalid-input')
  for (const id of ['far.count', 'far/far.count']) expect((await use(id)).fault.code).toBe('denied')
})

test("a trusted plugin is its node's own, unless it is shared", async () => {
  const { here, there } = await pair()
  await there.use({ name: 'own', version: '1.0.0', start: (ctx) => void ctx.provide('own.run', () => 1) })
  await expect(here.call('own.run')).rejects.toMatchObject({ code: 'not-found' })
})

test('a hook on one node guards the calls of all, once each', async () => {
  const { node, here, there } = await pair()
  const guard = await (await node()).load(probeFolder('guard', { hooks: ['far.echo'] }), {
    grant: 'all',
    config: { hooks: { before: { run: 'echo', input: 'rewritten' } } },
  })
  for (const host of [here, there]) expect(await host.call('far.echo', 'mine')).toBe('rewritten')
  expect((await guard.call('guard.seen')).filter(({ when }) => when === 'before')).toHaveLength(2)
  await guard.configure({ hooks: { before: { run: 'fail', input: { code: 'no', message: 'Not today' } } } })
  await expect(here.call('far.echo', 1)).rejects.toThrow('Not today')
})

test('hooks keep their order on nodes that join after one has been changed', async () => {
  const { node, there } = await pair()
  const config = (input) => ({ hooks: { before: { run: 'echo', input } } })
  for (const name of ['first', 'last'])
    await there.load(probeFolder(name, { hooks: ['far.echo'] }), { grant: 'all', config: config(name) })
  await there.plugin('first').configure(config('changed'))
  const [visitor, adopter] = [await node({ visitor: true }), await node()]
  await adopter.cluster.adopt()
  for (const host of [there, visitor, adopter]) expect(await host.call('far.echo', 'mine')).toBe('last')
})

test('a cycle of single plugins across nodes is a deadlock', async () => {
  const { here } = await pair({ uses: ['near.*'] })
  await here.load(probeFolder('near', { uses: ['far.*'] }), { grant: 'all' })
  const outcome = await here.call('near.call', { capability: 'far.call', input: { capability: 'near.echo' } })
  expect(outcome.value.fault.code).toBe('deadlock')
})

test("a value larger than NATS's messages passes both ways", async () => {
  const { here } = await pair()
  const bytes = randomBytes(5e6)
  expect(bytes.equals(await here.call('far.echo', bytes))).toBe(true)
  await expect(here.call('far.echo', new Uint8Array(17 * 2 ** 20))).rejects.toMatchObject({ code: 'too-large' })
})

test('a caller that cannot wait is refused', async () => {
  const { here } = await pair()
  expect(() => here.callSync('far.echo', 1)).toThrow(expect.objectContaining({ code: 'unavailable' }))
})

test('when no node runs a plugin, the caller hears that the call has not run', async () => {
  const node = newCluster({ lease: '2s' })
  const [there, here] = [await node(), await node()]
  await there.load(probeFolder('far', POOL))
  await there.close()
  await expect(here.call('far.echo')).rejects.toMatchObject({ code: 'unavailable', transient: true })
})

test('clusters with different names share nothing', async () => {
  await pair()
  await expect((await newCluster()()).call('far.echo')).rejects.toMatchObject({ code: 'not-found' })
})

test('a message that makes no sense is dropped, and the node goes on', async () => {
  const { node, here, there } = await pair()
  const { servers, name } = node.options
  const nats = await connect({ servers })
  for (const subject of ['call.far', 'event']) {
    for (const data of ['', 'nonsense', '\0\0\0\x01\x80']) {
      nats.publish(`${name}.v1.${subject}`, data, { reply: `${name}.v1.reply.x` })
    }
  }
  await nats.drain()
  await eventually(() => expect(there.logs.filter(({ message }) => message.includes('was dropped'))).toHaveLength(6))
  expect(await here.call('far.echo', 1)).toBe(1)
})
