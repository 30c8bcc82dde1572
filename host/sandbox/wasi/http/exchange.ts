import type { Steps } from '../../../wire/awaitable.ts'
import { concat } from '../../../wire/concat.ts'
import type { Tagged } from '../../component/abi/value.ts'
import { causeOf, err, ok } from '../part.ts'
import type { Wasi } from '../wasi.ts'
import type { Fields } from './fields.ts'

/** The cases of `error-code` that have no payload, by the causes that the service gives. */
const ERRORS = new Map([
  ['denied', 'HTTP-request-denied'],
  ['invalid-input', 'HTTP-request-URI-invalid'],
  ['timeout', 'HTTP-response-timeout'],
  ['overloaded', 'connection-limit-reached'],
  ['ECONNREFUSED', 'connection-refused'],
  ['ECONNRESET', 'connection-terminated'],
  ['EHOSTUNREACH', 'destination-IP-unroutable'],
  ['ENETUNREACH', 'destination-IP-unroutable'],
  ['ENOTFOUND', 'destination-not-found'],
  ['ETIMEDOUT', 'connection-timeout'],
])

export function errorCode(cause: string, message: string): Tagged {
  const tag = ERRORS.get(cause)
  return tag ? { tag } : { tag: 'internal-error', val: message.toWellFormed() }
}

/** One request on its way. `http.fetch` takes a whole body, so it goes once it has been handed over and finished. */
export interface Exchange {
  /** Known once it has been handed over. */
  target?: { url: string; method: string; headers: Fields['entries'] }
  body: 'unopened' | 'open' | 'finished'
  chunks: Uint8Array[]
  length: number
  /** It has been sent, or never will be. */
  settled: boolean
  /** A `result<incoming-response, error-code>`, until the guest takes it. */
  outcome?: Tagged
  /** The guest has dropped the future of the response. */
  unheard?: boolean
}

export interface Response {
  kind: 'response'
  status: number
  headers: Fields['entries']
  /** The service's number for the body, until the guest consumes it. */
  stream: number | undefined
}

interface Fetched {
  status: number
  headers: Record<string, string>
  stream: number
}

export function settle(exchange: Exchange, outcome: Tagged): void {
  if (!exchange.settled) Object.assign(exchange, { settled: true, outcome, chunks: [] })
}

export function* sendIfReady(wasi: Wasi, exchange: Exchange): Steps<void> {
  const { target, body, settled } = exchange
  if (!target || body === 'open' || settled) return
  if (exchange.unheard) return settle(exchange, err({ tag: 'connection-terminated' }))
  const headers = new Map<string, string>()
  for (const [name, value] of target.headers) {
    const key = name.toLowerCase()
    const before = headers.get(key)
    headers.set(key, before === undefined ? value : `${before}${key === 'cookie' ? ';' : ','} ${value}`)
  }
  if (Number(headers.get('content-length') ?? exchange.length) !== exchange.length) {
    return settle(exchange, err({ tag: 'HTTP-request-body-size', val: exchange.length }))
  }
  headers.delete('content-length')
  const content = exchange.length > 0 && { body: concat(exchange.chunks) }
  const request = { ...target, headers: Object.fromEntries(headers), stream: true, ...content }
  let fetched: Fetched
  try {
    fetched = yield* wasi.call<Fetched>('http.fetch', request)
  } catch (error) {
    return settle(exchange, err(errorCode(causeOf(error), (error as Error).message)))
  }
  wasi.responses.add(fetched.stream)
  const entries = Object.entries(fetched.headers)
  settle(
    exchange,
    ok(wasi.holdings.keep({ kind: 'response', status: fetched.status, headers: entries, stream: fetched.stream })),
  )
}
