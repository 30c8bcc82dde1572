// The types that users of the server see. They name none of Hono's, which is bundled and so not installed.
import type { LoadOptions } from '../kernel/driver.ts'
import type { Awaitable } from '../wire/awaitable.ts'

/** What a route asks of a request. Each includes those before it. */
export type Right = 'none' | 'call' | 'admin'

export interface AccessOptions {
  /** The bearer token that may call and administer. */
  token: string
  /** One that may only call. */
  callToken?: string
  /** The names that the server goes by, beside `localhost` and IP addresses. `'any'` leaves that to a proxy. */
  allowHosts?: readonly string[] | 'any'
}

export interface Endpoint {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE'
  /** In Hono's syntax. */
  path: string
  /** There is no default, so no route is open by mistake. */
  right: Right
}

/** For the plugins that are loaded over HTTP. No request has a say in these. */
export type LoadSettings = Pick<LoadOptions, 'limits' | 'placement'>

/** The rows of the console's table of nodes. Their keys are its columns. */
export type Nodes = () => Awaitable<Record<string, string | number>[]>
