import { once, setMaxListeners } from 'node:events'
import { createServer, type Server, type ServerResponse } from 'node:http'
import type { AddressInfo, Socket } from 'node:net'
import { setImmediate } from 'node:timers/promises'
import { getRequestListener, type HttpBindings } from '@hono/node-server'
import type { Context, Hono } from 'hono'
import { atMost, favourIo } from '../kernel/time.ts'
import { Fault } from '../wire/fault.ts'

/** Past the requests that may be under way, so that a caller hears `overloaded` long before it is cut off. */
const MAX_CONNECTIONS = 16_384
/** A connection may take this long over a request's headers, and over all of it, so that slow ones cannot fill up. */
const TIMEOUTS = { headersTimeout: 10_000, requestTimeout: 60_000, connectionsCheckingInterval: 2000 }
/** Longer than proxies keep an idle connection, so that none sends a request on one that is being closed. */
const KEEP_ALIVE_MS = 65_000
/** How often a draining server closes the connections that have had their last answer. */
const SWEEP_MS = 20

const signals = new WeakMap<Socket, AbortSignal>()

/** Aborts when the caller hangs up. It is one for each connection, since one for each request costs a tenth of a call. */
export function hangUpOf(c: Context): AbortSignal {
  const { socket } = (c.env as HttpBindings).incoming
  let signal = signals.get(socket)
  if (!signal) {
    const controller = new AbortController()
    signal = controller.signal
    setMaxListeners(0, signal)
    if (socket.destroyed) controller.abort()
    else socket.once('close', () => controller.abort())
    signals.set(socket, signal)
  }
  return signal
}

/** Straight from the connection, which spares the copy that a Request makes. Node holds a body to its stated length. */
export function bodyOf(c: Context): Promise<Uint8Array> {
  const { incoming } = c.env as HttpBindings
  return new Promise((resolve, reject) => {
    const whole = Buffer.allocUnsafe(Number(incoming.headers['content-length']))
    let at = 0
    if (incoming.destroyed) return reject(new Fault('cancelled', 'The caller has hung up.'))
    incoming.on('data', (piece: Buffer) => {
      at += piece.copy(whole, at)
    })
    incoming.on('end', () => resolve(new Uint8Array(whole.buffer, whole.byteOffset, at))).on('error', reject)
  })
}

let round: Promise<void> | undefined

/** The answers of one round of the event loop are sent in a row. One by one, each would wake its caller's process anew. */
function endOfRound(): Promise<void> {
  round ??= setImmediate().then(() => {
    round = undefined
  })
  return round
}

/** A port on which an application answers. */
export class Listener {
  readonly #server: Server

  constructor(app: Hono) {
    const listener = getRequestListener(async (request, env) => {
      const response = await app.fetch(request, env)
      await endOfRound()
      return response
    })
    this.#server = createServer({ ...TIMEOUTS, keepAliveTimeout: KEEP_ALIVE_MS }, listener)
    this.#server.maxConnections = MAX_CONNECTIONS
    // Node accepts one connection in each round of its loop, which beside a busy plugin would be 250 a second.
    this.#server.on('connection', favourIo)
  }

  /** Resolves to the port. */
  async listen(port: number, address: string): Promise<number> {
    try {
      await once(this.#server.listen({ port, host: address, backlog: 4096 }), 'listening')
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException
      const advice = code === 'EADDRINUSE' ? 'It is in use. Choose another with --port' : 'Check --host and --port'
      throw new Fault('unavailable', `Port ${port} of ${address} cannot be opened (${code}). ${advice}.`)
    }
    return (this.#server.address() as AddressInfo).port
  }

  /** Takes no more connections, and gives the requests that are under way `ms` to be answered. */
  async drain(ms: number): Promise<void> {
    const server = this.#server
    server.prependListener('request', (_, response: ServerResponse) => response.setHeader('connection', 'close'))
    const sweep = setInterval(() => server.closeIdleConnections(), SWEEP_MS)
    await atMost(ms, new Promise((closed) => server.close(closed)))
    clearInterval(sweep)
    server.closeAllConnections()
  }
}
