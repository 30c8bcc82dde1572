// Passes each request for /CUSTOMER/... through that customer's plugin, which rewrites it or answers it.
import { createHost } from 'mortise/edge'
import { acme } from './bundle/index.js'

const CUSTOMERS = new Map([['acme', acme]])

/** Stands in for your servers. With real ones, this is `fetch`. */
const origin = (request) => new Response(`The origin was asked for ${new URL(request.url).pathname}\n`)

async function decide(customer, request) {
  // What a request starts ends with it, so each has a host of its own. The compiled code is shared.
  const host = await createHost({ limits: { fuel: 1e8 } })
  try {
    const plugin = await host.load(CUSTOMERS.get(customer), { as: customer })
    return await plugin.call('rules.decide', request)
  } finally {
    await host.close()
  }
}

export default {
  async fetch(request) {
    const url = new URL(request.url)
    const [, customer, ...rest] = url.pathname.split('/')
    if (!CUSTOMERS.has(customer)) return new Response('There is no such customer.\n', { status: 404 })
    try {
      const { path, status, text } = await decide(customer, { method: request.method, path: `/${rest.join('/')}` })
      if (path === undefined) return new Response(text, { status, headers: { 'content-type': 'text/plain' } })
      // Setting the path alone keeps the plugin from choosing the server, and resolves any `..` in it.
      url.pathname = path
      url.pathname = `/${customer}${url.pathname}`
      return origin(new Request(url, request))
    } catch (error) {
      return new Response(`The plugin failed: ${error.code ?? 'invalid-output'}\n`, { status: 502 })
    }
  },
}
