// Events, and the cost of having many plugins.
import { Context } from 'cordis'
import { createHost } from 'mortise'
import { measure, printTable, type Row } from './measure.ts'
import { variantOf } from './variant.ts'

const BATCH = 100
const input = { data: new Uint8Array(64) }
const repeat = (action: () => unknown): void => {
  for (let n = 0; n < BATCH; n++) action()
}
const each = ({ ours, peer }: Record<string, number>, count = BATCH) => ({ ours: ours / count, peer: peer / count })

async function sandboxedListeners(count: number): Promise<Row> {
  const host = await createHost({ limits: { fuelPerMinute: 'none' } })
  const folder = variantOf('test/plugins/echo', { listens: ['tick.next'] })
  for (let n = 0; n < count; n++) await host.load(folder, { as: n ? `echo${n}` : 'echo', grant: 'all' })
  const times = await measure({
    ours() {
      repeat(() => host.emit('tick.next', input))
      return host.settled()
    },
    async peer() {
      for (let n = 0; n < BATCH * count; n++) await host.call('echo.echo', input)
    },
  })
  if (host.stats().some(({ faults, events }) => faults || events.dropped)) throw new Error('An event went astray.')
  await host.close()
  return { name: `to each of ${count}`, ...each(times, BATCH * count), kind: 'cost', floor: 1.5 }
}
printTable('An event to a sandboxed listener, against a call', [
  await sandboxedListeners(1),
  await sandboxedListeners(10),
])

async function trustedListeners(count: number): Promise<Row[]> {
  const [host, cordis] = [await createHost(), new Context()]
  const sums = { ours: 0, peer: 0 }
  const add = (side: 'ours' | 'peer', amount: number): void => {
    sums[side] += amount
  }
  const contexts = {}
  await host.use({ name: 'source', start: (ctx) => Object.assign(contexts, { ours: ctx }) })
  cordis.plugin((ctx) => void Object.assign(contexts, { peer: ctx }))
  for (let n = 0; n < count; n++) {
    await host.use({
      name: `sink${n}`,
      start: (ctx) => ctx.on('tick.next', ({ payload }) => add('ours', payload)),
    })
    cordis.plugin((ctx) => void ctx.on('tick.next', (payload) => add('peer', payload)))
  }
  await cordis.start()
  const emit = await measure({
    ours() {
      repeat(() => contexts.ours.emit('tick.next', 1))
      return host.settled()
    },
    peer: () => repeat(() => contexts.peer.emit('tick.next', 1)),
  })
  const dispatch = await measure({
    ours: () => contexts.ours.dispatch('tick.next', 1),
    peer: () => contexts.peer.serial('tick.next', 1),
  })
  if (!sums.ours || !sums.peer) throw new Error('A listener heard nothing.')
  await host.close()
  return [
    { name: `emit to ${count}, delivered`, ...each(emit), floor: 0.5, target: 1 },
    { name: `dispatch to ${count}`, ...dispatch, floor: 0.5, target: 1 },
  ]
}
printTable('Events between trusted plugins, against Cordis', [
  ...(await trustedListeners(1)),
  ...(await trustedListeners(10)),
])

/** Microseconds and bytes of heap for each of so many plugins. */
async function crowd(count: number, lazy: boolean) {
  const host = await createHost()
  const entries = Array.from({ length: count }, (_, n) => ({
    path: 'test/plugins/echo',
    as: n ? `echo${n}` : 'echo',
    lazy,
  }))
  globalThis.gc()
  const [start, before] = [performance.now(), process.memoryUsage().heapUsed]
  const { plugins } = await host.loadAll(entries)
  const time = ((performance.now() - start) * 1000) / plugins.length
  globalThis.gc()
  return { host, time, bytes: (process.memoryUsage().heapUsed - before) / plugins.length }
}

const rows: Row[] = []
for (const [what, count, lazy] of [
  ['registered', 10_000, true],
  ['running', 1000, false],
] as const) {
  await (await crowd(count / 10, lazy)).host.close()
  const [few, many] = [await crowd(count / 10, lazy), await crowd(count, lazy)]
  rows.push({ name: `time for each of ${count} ${what}`, ours: many.time, peer: few.time, kind: 'cost' })
  rows.push({
    name: `heap for each (${(many.bytes / 1024).toFixed(1)} KiB)`,
    ratio: many.bytes / few.bytes,
    kind: 'cost',
  })
  if (!lazy) {
    const alone = await crowd(1, false)
    const times = await measure({
      ours: () => many.host.call('echo.echo', input),
      peer: () => alone.host.call('echo.echo', input),
    })
    rows.push({ name: 'a call among 1000, against one alone', ...times, kind: 'cost', floor: 1.1 })
    await alone.host.close()
  }
  await Promise.all([few.host.close(), many.host.close()])
}
printTable('Many plugins, against a tenth as many', rows)
