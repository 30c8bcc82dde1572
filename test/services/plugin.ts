import { once } from 'node:events'
import { createServer } from 'node:http'
import { onTestFinished } from 'vitest'
import { probeFolder, testHost } from '../support/host.ts'

/** Loads a probe, and gives a function that calls a service from inside it: the value, or a rejection with the fault. */
export async function guestIn(host, name, permissions = [], options = {}, manifest = {}) {
  const plugin = await host.load(probeFolder(name, { permissions, ...manifest }), { grant: 'all', ...options })
  const use = async (capability, input = null, callOptions = undefined) => {
    const outcome = await plugin.call(`${name}.call`, { capability, input }, callOptions)
    if (!outcome.ok) throw outcome.fault
    return outcome.value
  }
  return Object.assign(use, { plugin, host })
}

/** The same, alone in a new host. */
export async function guestWith(permissions, options = {}, hostOptions = {}) {
  return guestIn(await testHost(hostOptions), 'shop', permissions, options)
}

/** A clock that moves only when it is told to. */
export function manualClock(time = 1_700_000_000_000) {
  const timers = new Set()
  return {
    timers,
    now: () => time,
    monotonic: () => time,
    after(ms, callback) {
      const timer = { at: time + ms, callback }
      timers.add(timer)
      return () => timers.delete(timer)
    },
    advance(ms) {
      const end = time + ms
      for (;;) {
        const [next] = [...timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at)
        time = next?.at ?? end
        if (!next) return
        timers.delete(next)
        next.callback()
      }
    },
  }
}

/** A server on loopback, until the test ends. `seen` has the requests that reached it. */
export async function serverWith(handle) {
  const seen = []
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString()
    seen.push({ method: request.method, url: request.url, headers: request.headers, body, socket: request.socket })
    handle(request, response, body)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  const { port } = server.address()
  return { seen, port, url: `http://127.0.0.1:${port}`, net: `net:127.0.0.1:${port}` }
}
