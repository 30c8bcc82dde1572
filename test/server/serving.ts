import { serve } from 'mortise/server'
import { onTestFinished } from 'vitest'
import { testHost } from '../support/host.ts'

export const CALL_TOKEN = 'only-calls'

/** A host on a free port. `send` makes a request with the token that administers, unless it is given another. */
export async function serving({ host: hostOptions, ...options } = {}) {
  const host = await testHost(hostOptions)
  const server = await serve(host, { port: 0, callToken: CALL_TOKEN, ...options })
  onTestFinished(() => server.close(0))
  const send = (method, path, { token = server.token, headers, ...init } = {}) =>
    fetch(server.url + path, {
      method,
      headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
      ...init,
    })
  /** The status and the JSON of the answer to a value. */
  const ask = async (method, path, value, options) => {
    const response = await send(method, path, { body: JSON.stringify(value), ...options })
    return [response.status, await response.json()]
  }
  return { host, server, send, ask }
}

/** A trusted plugin whose one capability, `gate.wait`, answers when it is told to. */
export async function gate(host, limits) {
  const { promise, resolve: open } = Promise.withResolvers()
  const signals = []
  const wait = (_, { signal }) => signals.push(signal) && promise
  await host.use({ name: 'gate', version: '1.0.0', start: (ctx) => ctx.provide('gate.wait', wait) }, { limits })
  onTestFinished(() => open(null))
  return { signals, open }
}
