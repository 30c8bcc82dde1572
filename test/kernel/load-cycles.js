// Loads and unloads many times, prints what is held before and after, and must then exit by itself.
import { setTimeout as sleep } from 'node:timers/promises'
import { createHost } from 'mortise'

const [folder, dataDir, cycles, placement] = process.argv.slice(2)
const host = await createHost({ dataDir, supervision: { health: Infinity } })

// Timers that do not keep the process alive are listed nowhere, so the long ones are counted here.
const timers = new Set()
const { setTimeout: set, clearTimeout: clear } = globalThis
globalThis.setTimeout = (callback, ms) => {
  const timer = set(callback, ms)
  if (ms >= 30_000) timers.add(timer)
  return timer
}
globalThis.clearTimeout = (timer) => {
  timers.delete(timer)
  clear(timer)
}

async function cycle(n) {
  const trusted = await host.use({ name: `app${n}`, start: (ctx) => ctx.on('tick.*', () => {}) })
  const off = host.on('tick.*', () => {})
  const plugin = await host.load(folder, { as: `tenant${n}`, grant: 'all', placement, limits: { idle: '1h' } })
  host.emit('tick.one')
  await plugin.call('probe.call', { capability: 'timer.start', input: { name: 'beat', ms: 60_000 } })
  off()
  await Promise.all([plugin.unload(), trusted.unload()])
}

async function held() {
  for (let round = 0; round < 3; round++) await sleep(20, globalThis.gc())
  const { heapUsed, external } = process.memoryUsage()
  const listeners = (await host.dispatch('tick.one')).length
  return { bytes: heapUsed + external, timers: timers.size, listeners, plugins: host.plugins().length }
}

for (let n = 0; n < 500; n++) await cycle(n)
const before = await held()
for (let n = 0; n < Number(cycles); n++) await cycle(n)
console.log(JSON.stringify({ before, after: await held() }))
await host.load(folder, { placement })
await host.close()
