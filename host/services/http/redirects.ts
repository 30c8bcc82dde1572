import type { ServiceCall } from '../../kernel/calls/registry.ts'
import { failure } from '../faults.ts'
import { readUrl } from './request.ts'
import type { Secrets } from './secrets.ts'
import { addressOf, type Incoming, type Outgoing } from './transport.ts'

/** More than any real chain has. */
const MAX_REDIRECTS = 10
const REDIRECTS = [301, 302, 303, 307, 308]

/** A credential may be in a header of any name, so only those that are known to hold none go on to another origin. */
const HARMLESS = /^(accept(-language)?|content-(type|language|encoding)|user-agent|range|cache-control)$/

/** Sends a request and follows where it leads, each step under the plugin's grants. `request` ends as the last step. */
export async function follow(
  request: Outgoing,
  call: ServiceCall,
  secrets: Secrets,
  send: (request: Outgoing) => Promise<Incoming>,
): Promise<Incoming> {
  const { headers } = request
  const drop = (isDropped: (name: string) => boolean): void => {
    for (const name of headers.keys()) if (isDropped(name)) headers.delete(name)
  }
  for (let count = 0; ; count++) {
    const response = await send(request)
    const { status } = response
    const { location } = response.headers
    if (!REDIRECTS.includes(status) || location === undefined) return response
    response.close()

    const { host, origin } = request.url
    const url = readUrl(location, request.url)
    if (!url) throw failure('bad-redirect', `${host} redirected to something that is not a plain web address.`)
    if (count === MAX_REDIRECTS) throw failure('too-many-redirects', `${host} redirected over ${MAX_REDIRECTS} times.`)
    secrets.checkRedirect(request.url, url)
    call.from.require(`net:${addressOf(url)}`, call)
    secrets.visit(url)

    if (url.origin !== origin) drop((name) => !HARMLESS.test(name) || secrets.headers.has(name))
    if (status === 303 ? request.method !== 'HEAD' : status < 303 && request.method === 'POST') {
      request.method = 'GET'
      request.body = undefined
      drop((name) => name.startsWith('content-'))
    }
    request.url = url
  }
}
