import type { Steps } from '../../../wire/awaitable.ts'
import type { Tagged } from '../../component/abi/value.ts'
import { type Behaviour, err, type Interface, ok } from '../part.ts'
import { alwaysReady, type Pollable } from '../poll.ts'
import type { Wasi } from '../wasi.ts'
import type { Response } from './exchange.ts'
import { fieldsOf } from './fields.ts'
import type { OfExchange } from './request.ts'

interface Body {
  kind: 'response-body'
  stream: number
  opened: boolean
}

interface BodyStream {
  kind: 'response-stream'
  stream: number
  /** What the service last gave, or null at the end. */
  piece: Uint8Array | null
  /** How much of it the guest has read. */
  offset: number
}

function close(wasi: Wasi, { stream }: Pick<Response, 'stream'>): void {
  if (stream !== undefined) wasi.closeResponse(stream)
}

export const RESPONSES: Interface = {
  'future-incoming-response.subscribe': (_, { exchange }: OfExchange): Pollable => ({
    kind: 'pollable',
    until: exchange,
  }),
  'future-incoming-response.get'(_, { exchange }: OfExchange): Tagged | null {
    const { settled, outcome } = exchange
    exchange.outcome = undefined
    if (!settled) return null
    return outcome ? ok(outcome) : err()
  },
  'incoming-response.status': (_, { status }: Response) => status,
  'incoming-response.headers': (wasi, { headers }: Response) => fieldsOf(wasi, headers, false),
  'incoming-response.consume'(_, response: Response): Tagged {
    const { stream } = response
    response.stream = undefined
    return stream === undefined ? err() : ok({ kind: 'response-body', stream, opened: false })
  },
  'incoming-body.stream'(_, body: Body): Tagged {
    if (body.opened) return err()
    body.opened = true
    return ok({ kind: 'response-stream', stream: body.stream, piece: new Uint8Array(0), offset: 0 })
  },
  'incoming-body.finish'(wasi, body: Body): object {
    close(wasi, body)
    return { kind: 'trailers', taken: false }
  },
  'future-trailers.subscribe': alwaysReady,
  'future-trailers.get'(_, future: { taken: boolean }): Tagged {
    if (future.taken) return err()
    future.taken = true
    return ok(ok(null))
  },
}

export const RESPONSE_KINDS: Record<string, Behaviour> = {
  future: {
    shares: true,
    drop(wasi, { exchange }: OfExchange): void {
      exchange.unheard = true
      if (exchange.outcome?.tag === 'ok') close(wasi, exchange.outcome.val as Response)
    },
  },
  response: { shares: true, drop: close },
  'response-body': { drop: close },
  'response-stream': {
    *read(wasi, body: BodyStream, length): Steps<Uint8Array | null> {
      if (body.piece?.length === body.offset && length > 0) {
        body.piece = wasi.holdings.keep(yield* wasi.call<Uint8Array | null>('http.read', { stream: body.stream }))
        body.offset = 0
      }
      if (body.piece === null) return null
      const bytes = body.piece.subarray(body.offset, body.offset + length)
      body.offset += bytes.length
      return bytes
    },
  },
}
