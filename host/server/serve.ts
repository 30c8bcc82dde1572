import { randomBytes } from 'node:crypto'
import type { NodeHost as Host } from '../create-host.ts'
import { Scope } from '../kernel/scope.ts'
import { adminRoutes } from './admin.ts'
import { type Route, router } from './api/router.ts'
import { apiRoutes } from './api/routes.ts'
import { consoleRoutes } from './console/routes.ts'
import { bodyOf, hangUpOf, Listener } from './listener.ts'
import { loadingRoutes } from './loading.ts'
import { mcpRoutes } from './mcp/routes.ts'
import { reportRoutes } from './reports.ts'
import { exportSpans } from './telemetry.ts'
import type { AccessOptions, Endpoint, LoadSettings, Nodes } from './types.ts'

export const DEFAULT_PORT = 7420
/** Past a call's default timeout, and within the 30 s after which orchestrators kill a process. */
export const DRAIN_MS = 27_000

export interface ServeOptions extends Partial<AccessOptions> {
  /** With 0, any that is free. */
  port?: number
  /** The address to bind to: loopback, unless it is given. */
  address?: string
  /** The limits and the placement of plugins that are loaded over HTTP. */
  load?: LoadSettings
  /** For the console's table of the machines that work together. */
  nodes?: Nodes
}

export interface Serving {
  url: string
  /** The one that was given, or else a new one. */
  token: string
  routes: readonly Endpoint[]
  /** Stops taking requests, and waits for those under way. The host stays open. */
  close(drainMs?: number): Promise<void>
}

export const newToken = (): string => randomBytes(24).toString('base64url')

/**
 * Serves a host's plugins over HTTP and MCP, with the console.
 *
 * @example
 * const { url, token, close } = await serve(host, { port: 8080 })
 * await fetch(`${url}/call/markdown.render`, { method: 'POST', headers: { authorization: `Bearer ${token}` }, body })
 */
export async function serve(host: Host, options: ServeOptions = {}): Promise<Serving> {
  const { port = DEFAULT_PORT, address = '127.0.0.1', token = newToken() } = options
  const closing = new AbortController()
  const scope = new Scope()
  try {
    scope.defer(exportSpans(host))
    const routes: Route[] = [
      ...apiRoutes(host, { closing: closing.signal, signalOf: hangUpOf }),
      ...mcpRoutes(host, closing.signal),
      ...adminRoutes(host),
      ...loadingRoutes(host, options.load),
      ...consoleRoutes(host, scope, options.nodes),
      ...reportRoutes(host, () => routes),
    ]
    const listener = new Listener(router(routes, { ...options, token }, bodyOf))
    const bound = await listener.listen(port, address)
    scope.defer(host.reservePort(bound))
    const name = { '0.0.0.0': '127.0.0.1', '::': '::1' }[address] ?? address
    return {
      url: `http://${name.includes(':') ? `[${name}]` : name}:${bound}`,
      token,
      routes,
      async close(drainMs = DRAIN_MS): Promise<void> {
        closing.abort()
        await listener.drain(drainMs)
        scope.dispose()
      },
    }
  } catch (error) {
    scope.dispose()
    throw error
  }
}
