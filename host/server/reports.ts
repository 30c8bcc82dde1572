import type { NodeHost } from '../create-host.ts'
import { headersFor, json } from './api/answers.ts'
import type { Route } from './api/router.ts'
import { metricsOf } from './metrics.ts'
import { openApiOf } from './openapi.ts'

/** Jobs, counters, and the OpenAPI document of `all` the routes. */
export function reportRoutes(host: Pick<NodeHost, 'job' | 'stats' | 'capabilities'>, all: () => Route[]): Route[] {
  return [
    {
      method: 'GET',
      path: '/jobs/:id',
      right: 'call',
      summary: 'The state of a job that a call began',
      handle: async (c) => json(await host.job(c.req.param('id') as string)),
    },
    {
      method: 'GET',
      path: '/metrics',
      right: 'call',
      summary: "The counters, in Prometheus's format",
      handle: () => new Response(metricsOf(host.stats()), { headers: headersFor('text/plain; version=0.0.4') }),
    },
    {
      method: 'GET',
      path: '/openapi.json',
      right: 'call',
      // A schema is plain JSON, in which a key such as $bytes must stay as it is.
      handle: () =>
        new Response(JSON.stringify(openApiOf(host.capabilities(), all())), {
          headers: headersFor('application/json'),
        }),
    },
  ]
}
