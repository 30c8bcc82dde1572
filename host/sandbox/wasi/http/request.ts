import { type Steps, wait } from '../../../wire/awaitable.ts'
import { Fault } from '../../../wire/fault.ts'
import { MAX_VALUE_BYTES } from '../../../wire/limits.ts'
import type { Tagged } from '../../component/abi/value.ts'
import { type Behaviour, err, type Func, type Interface, ok, waits } from '../part.ts'
import type { Wasi } from '../wasi.ts'
import { type Exchange, sendIfReady, settle } from './exchange.ts'
import { type Fields, fieldsOf, TOKEN } from './fields.ts'

/** Of a method, a scheme, an authority or a path. Servers refuse less. */
const MAX_TEXT_LENGTH = 16_384

interface Request {
  kind: 'request'
  method: Tagged
  scheme: Tagged | null
  authority: string | null
  'path-with-query': string | null
  headers: Fields['entries']
  exchange: Exchange
}

/** A body, its stream or the future of its response. */
export interface OfExchange {
  kind: 'request-body' | 'request-stream' | 'future'
  exchange: Exchange
  opened?: boolean
}

/** What each part of a request must look like, so that none spills into the next when they are joined in a URL. */
const SYNTAX = {
  method: TOKEN,
  scheme: /^[a-z][a-z\d+.-]*$/i,
  authority: /^[^\s/\\?#@]+$/,
  'path-with-query': /^([/?][^\s#]*)?$/,
}

const textOf = (value: Tagged | string): string => (typeof value === 'string' ? value : String(value.val ?? value.tag))

const accessors = (Object.keys(SYNTAX) as (keyof typeof SYNTAX)[]).flatMap((name): [string, Func][] => {
  function set(wasi: Wasi, request: Request, value: Tagged | string | null): Tagged {
    if (value !== null && (textOf(value).length > MAX_TEXT_LENGTH || !SYNTAX[name].test(textOf(value)))) return err()
    Object.assign(request, { [name]: wasi.holdings.keep(value) })
    return ok()
  }
  return [
    [`outgoing-request.${name}`, (_, request: Request): unknown => request[name]],
    [`outgoing-request.set-${name}`, set],
  ]
})

// The limits on time are the operator's, and an error is how WASI says that one cannot be set.
const timeouts = ['connect', 'first-byte', 'between-bytes'].flatMap((name): [string, Func][] => [
  [`request-options.${name}-timeout`, (): null => null],
  [`request-options.set-${name}-timeout`, (): Tagged => err()],
])

export const handle: Func = waits(function* (wasi, request: Request): Steps<Tagged> {
  const { method, scheme, authority, headers, exchange } = request
  if (authority === null) return err({ tag: 'HTTP-request-URI-invalid' })
  const url = `${textOf(scheme ?? 'https').toLowerCase()}://${authority}${request['path-with-query'] ?? ''}`
  exchange.target = { url, method: method.tag === 'other' ? textOf(method) : method.tag.toUpperCase(), headers }
  yield* sendIfReady(wasi, exchange)
  return ok({ kind: 'future', exchange })
})

export const REQUESTS: Interface = {
  ...Object.fromEntries([...accessors, ...timeouts]),
  '[constructor]request-options': () => ({ kind: 'request-options' }),
  '[constructor]outgoing-request': (_, { entries }: Fields): Request => ({
    kind: 'request',
    method: { tag: 'get' },
    scheme: null,
    authority: null,
    'path-with-query': null,
    headers: entries,
    exchange: { body: 'unopened', chunks: [], length: 0, settled: false },
  }),
  'outgoing-request.headers': (wasi, { headers }: Request) => fieldsOf(wasi, headers, false),
  'outgoing-request.body'(_, { exchange }: Request): Tagged {
    if (exchange.body !== 'unopened') return err()
    exchange.body = 'open'
    return ok({ kind: 'request-body', exchange })
  },
  'outgoing-body.write'(_, body: OfExchange): Tagged {
    if (body.opened) return err()
    body.opened = true
    return ok({ kind: 'request-stream', exchange: body.exchange })
  },
  'outgoing-body.finish': waits(function* (wasi, { exchange }: OfExchange, trailers: Fields | null): Steps<Tagged> {
    exchange.body = 'finished'
    if (trailers?.entries.length) {
      const refused = err({ tag: 'internal-error', val: 'A request cannot have trailers.' })
      settle(exchange, refused)
      return refused
    }
    yield* sendIfReady(wasi, exchange)
    return ok()
  }),
}

export const REQUEST_KINDS: Record<string, Behaviour> = {
  request: { shares: true },
  'request-body': {
    shares: true,
    // A body that is dropped unfinished may be cut short, so it is never sent.
    drop: (_, { exchange }: OfExchange) => settle(exchange, err({ tag: 'HTTP-protocol-error' })),
  },
  'request-stream': {
    shares: true,
    write(wasi, { exchange }: OfExchange, bytes): Steps<void> {
      exchange.length += bytes.length
      if (exchange.length > MAX_VALUE_BYTES)
        settle(exchange, err({ tag: 'HTTP-request-body-size', val: exchange.length }))
      if (exchange.settled || exchange.body !== 'open') {
        throw new Fault(
          'too-large',
          `A request's body ends when it is finished, or at ${MAX_VALUE_BYTES / 2 ** 20} MiB.`,
        )
      }
      return wait(void exchange.chunks.push(wasi.holdings.keep(bytes)))
    },
  },
}
