// Floods one thing from a probe, round after round, and prints how it was stopped and what the host kept.
import { createHost } from 'mortise'

const [dataDir, flooder, listener, what] = process.argv.slice(2)
const text = 'x'.repeat(4000)
const repeat = (capability, input, times) => host.call('shop.repeat', { capability, input, times })
const each = async (count, capability, inputOf) => {
  const calls = Array.from({ length: count }, (_, n) => ({ capability, input: inputOf(n) }))
  return { last: (await host.call('shop.parallel', { calls, take: 1 }))[0] }
}
const last = async (count, capability, inputOf) => {
  let outcome
  for (let n = 0; n < count; n++) outcome = await host.call('shop.call', { capability, input: inputOf(n) })
  return { last: outcome }
}

const FLOODS = {
  logs: () => repeat('log.write', { message: text }, 3000),
  denials: () => repeat('env.get', { name: text }, 3000),
  events: () => host.call('shop.emit', { topic: 'shop.noise', payload: text, times: 12_000 }),
  timers: (round) => last(3000, 'timer.start', (n) => ({ name: `t${round}-${n}`, ms: 0, payload: text })),
  begin: () => each(3000, 'timer.sleep', () => ({ ms: 1e6, text })),
  keys: (round) => last(3000, 'kv.set', (n) => ({ key: `${round}-${n}`, value: text })),
  files: (round) => last(3000, 'fs.write', (n) => ({ path: `tmp/${round}-${n}`, data: text })),
}

const host = await createHost({ dataDir, onLog() {} })
let dropped = false
host.on('plugin.listener.dropped', () => {
  dropped = true
})
await host.load(flooder, { limits: { storage: '256KiB' } })
const sleep = { run: 'call', input: { capability: 'timer.sleep', input: { ms: 1000 } } }
await host.load(listener, { grant: 'all', config: { events: { 'shop.noise': sleep } } })

async function memory() {
  for (let n = 0; n < 2; n++) {
    await new Promise((resume) => setTimeout(resume, 40))
    globalThis.gc()
  }
  const { heapUsed, arrayBuffers } = process.memoryUsage()
  return heapUsed + arrayBuffers
}

let tally = await FLOODS[what](0)
const before = await memory()
for (const round of [1, 2, 3]) tally = await FLOODS[what](round)
const growth = (await memory()) - before
console.log(JSON.stringify({ stop: tally.last.fault?.code ?? (dropped && 'dropped'), growth }))
await host.close()
