import type { HttpBindings } from '@hono/node-server'
import type { Host } from '../../kernel/host.ts'
import type { Route } from '../api/router.ts'
import type { Right } from '../types.ts'
import type { McpEndpoint } from './http.ts'

/** `/mcp`. The SDK is loaded at its first request. Once `closing` aborts and the calls have ended, its streams end. */
export function mcpRoutes(host: Host, closing: AbortSignal): Route[] {
  const endpoints = new Map<Right, Promise<McpEndpoint>>()
  let calls = 0
  const closeIfDone = (): void => {
    if (!closing.aborted || calls > 0) return
    for (const endpoint of endpoints.values()) endpoint.then((one) => one.close()).catch(() => {})
    endpoints.clear()
  }
  closing.addEventListener('abort', closeIfDone)

  const handle: Route['handle'] = async (c, body, right) => {
    const endpoint = endpoints.get(right) ?? import('./http.ts').then(({ McpEndpoint }) => new McpEndpoint(host, right))
    endpoints.set(right, endpoint)
    const { outgoing } = c.env as HttpBindings
    const isPost = c.req.method === 'POST'
    // An answer may be a stream that begins before the call ends, and the request is under way for all that time.
    if (isPost && c.req.header('mcp-method') !== 'subscriptions/listen' && !outgoing.closed) {
      const release = body.keep()
      calls++
      outgoing.once('close', () => {
        release()
        calls--
        closeIfDone()
      })
    }
    const text = isPost ? await body.text() : undefined
    return (await endpoint).answer(c.req.raw, text)
  }
  return (['POST', 'GET', 'DELETE'] as const).map((method) => ({ method, path: '/mcp', right: 'call', handle }))
}
