import { type Context, Hono } from 'hono'
import type { Awaitable } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import { clip } from '../../wire/problem.ts'
import type { AccessOptions, Endpoint, Right } from '../types.ts'
import { Access, Refusal } from './access.ts'
import { refuse } from './answers.ts'
import { type Body, type BodyReader, Intake } from './intake.ts'

export interface Route extends Endpoint {
  /** For the OpenAPI document, which leaves out a route that has none. */
  summary?: string
  /** The media type of its body, where that is no value. */
  accepts?: string
  /** A fault that it throws becomes the answer. `right` is the one that the request has. */
  handle(c: Context, body: Body, right: Right): Awaitable<Response>
}

/**
 * A Hono application that serves these routes, each to those who have its right.
 *
 * @example
 * export default router(apiRoutes(host), { token: env.MORTISE_TOKEN, allowHosts: 'any' })
 */
export function router(routes: Route[], options: AccessOptions, read?: BodyReader): Hono {
  const access = new Access(options)
  const intake = new Intake(read)
  const app = new Hono()
  // One handler for each route and no middleware, which is the case that Hono runs fastest.
  for (const { method, path, right, handle } of routes) {
    app.on(method, path, async (c) => {
      let body: Body | undefined
      try {
        const held = access.admit(c, right)
        // An orchestrator that is refused a health check would end a server that is only busy.
        body = (right === 'none' ? new Intake() : intake).open(c)
        return await handle(c, body, held)
      } catch (error) {
        return refuse(c, error instanceof Fault ? error : new Refusal(500, 'failed', Fault.from(error).message))
      } finally {
        body?.close()
      }
    })
  }
  app.notFound((c) => {
    const { method, path } = c.req
    try {
      access.admit(c, 'call')
    } catch (error) {
      return refuse(c, Fault.from(error))
    }
    const others = routes.map((route) => route.method).filter((other) => app.router.match(other, path)[0].length)
    if (others.length === 0) return refuse(c, new Fault('not-found', `There is nothing at ${clip(path, 200)}.`))
    const allowed = [...new Set(others)].join(', ')
    const response = refuse(c, new Refusal(405, 'invalid-input', `${clip(path, 200)} takes ${allowed}, not ${method}.`))
    response.headers.set('allow', allowed)
    return response
  })
  return app
}
