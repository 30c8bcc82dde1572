import type { Context } from 'hono'
import type { Outcome } from '../../kernel/calls/outcome.ts'
import { encode } from '../../wire/codec.ts'
import { concat } from '../../wire/concat.ts'
import type { Fault, FaultCode } from '../../wire/fault.ts'
import { stringify } from '../../wire/json.ts'
import { Refusal } from './access.ts'
import { headerOf } from './headers.ts'

export const STATUS: Record<FaultCode, number> = {
  'invalid-input': 400,
  denied: 403,
  'not-found': 404,
  'too-large': 413,
  failed: 422,
  overloaded: 429,
  cancelled: 499,
  'out-of-fuel': 500,
  'out-of-memory': 500,
  trap: 500,
  'invalid-plugin': 500,
  'invalid-output': 502,
  unavailable: 503,
  timeout: 504,
  deadlock: 508,
}

export const MSGPACK = /\bapplication\/(x-|vnd\.)?msgpack\b/i

/** An answer holds what plugins wrote, so no browser may take it for anything but what it says it is. */
export const headersFor = (type: string): Record<string, string> => ({
  'content-type': type,
  'x-content-type-options': 'nosniff',
})

export function json(value: unknown, status = 200): Response {
  return new Response(stringify(value), { status, headers: headersFor('application/json') })
}

/** What `tryCall` gave, in the format that the request accepts, or else in the one that it came in. */
export function answer(c: Context, outcome: Outcome): Response {
  const accept = headerOf(c, 'accept')
  const packs = MSGPACK.test(accept && /json|msgpack/i.test(accept) ? accept : (headerOf(c, 'content-type') ?? ''))
  const headers = headersFor(packs ? 'application/msgpack' : 'application/json')
  const body = packs ? pack(outcome) : stringify(outcome)
  if (outcome.ok) return new Response(body, { headers })

  const { fault } = outcome
  const status = fault instanceof Refusal ? fault.status : STATUS[fault.code]
  if (status === 401) headers['www-authenticate'] = 'Bearer'
  if (fault.transient) headers['retry-after'] = '1'
  return new Response(body, { status, headers })
}

/** A request that no plugin saw is answered in the same form as one that failed in a plugin. */
export function refuse(c: Context, fault: Fault): Response {
  return answer(c, { ok: false, fault, usage: { fuel: 0, memory: 0, ms: 0 } })
}

/** The value is packed alone and put in the place of a last null, since it may be as large and deep as any can. */
function pack(outcome: Outcome): Uint8Array<ArrayBuffer> {
  const { ok, usage } = outcome
  const head = encode({ ok, usage, [ok ? 'value' : 'fault']: null }, 'output') as Uint8Array
  const tail = encode(outcome.ok ? outcome.value : outcome.fault.toJSON(), 'output') as Uint8Array
  return concat([head.subarray(0, -1), tail]) as Uint8Array<ArrayBuffer>
}
