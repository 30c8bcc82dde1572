import type { Host } from '../kernel/host.ts'
import { adminRoutes } from '../server/admin.ts'
import { type Route, router } from '../server/api/router.ts'
import { apiRoutes } from '../server/api/routes.ts'
import { reportRoutes } from '../server/reports.ts'
import type { AccessOptions } from '../server/types.ts'
import type { EdgeHost } from './create-host.ts'
import { IS_WORKERD } from './runtime.ts'

/**
 * The HTTP routes of `mortise serve`, as a function for a Worker, `Deno.serve`, `Bun.serve` or Hono's `mount`.
 *
 * @example
 * const handle = handlerFor(host, { token: env.MORTISE_TOKEN })
 * return handle(request)
 */
export function handlerFor(host: EdgeHost, options: AccessOptions): (request: Request) => Promise<Response> {
  const routes: Route[] = [
    ...apiRoutes(host),
    ...adminRoutes(host as unknown as Host),
    ...reportRoutes(host, () => routes),
  ]
  // Cloudflare sends a Worker only the requests for its own names.
  const app = router(routes, { ...options, allowHosts: options?.allowHosts ?? (IS_WORKERD ? 'any' : []) })
  return async (request) => app.fetch(request)
}
