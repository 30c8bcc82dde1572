import { serveHttp } from '../../services/http/serve.ts'
import type { Service } from '../bundled.ts'
import { transportOn } from '../fetch-transport.ts'

export const http: Service = (kernel, { fetch = globalThis.fetch, env = {} }) =>
  serveHttp(kernel, transportOn(fetch), env)
