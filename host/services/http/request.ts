import * as v from 'valibot'
import { Fault } from '../../wire/fault.ts'
import type { Outgoing } from './transport.ts'

/** More than servers accept. They hold again once secrets are filled in. */
export const MAX_URL_LENGTH = 16_384
export const MAX_HEADER_BYTES = 65_536

const TOKEN = /^[\w!#$%&'*+.^`|~-]{1,200}$/
const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/

/**
 * These are the host's to write. `host` would take a request past its grant to another site at the same address,
 * `accept-encoding` would bring an echo in a form that cannot be redacted, and the rest frame the message.
 */
const OUR_HEADERS =
  /^(host|accept-encoding|content-length|transfer-encoding|connection|keep-alive|upgrade|expect|te|trailer|proxy-.*)$/

export const FETCH = v.object({
  url: v.pipe(v.string(), v.maxLength(MAX_URL_LENGTH)),
  method: v.nullish(
    v.pipe(
      v.string(),
      v.check(
        (method) => TOKEN.test(method) && !/^(connect|trace|track)$/i.test(method),
        'a method such as GET or POST',
      ),
    ),
  ),
  headers: v.nullish(v.record(v.string(), v.string())),
  body: v.nullish(v.union([v.string(), v.instance(Uint8Array)])),
  stream: v.nullish(v.boolean()),
})

export type FetchInput = v.InferInput<typeof FETCH>

/** The URL, if it is one that may be asked for. */
export function readUrl(text: string, base?: URL): URL | undefined {
  try {
    const url = new URL(text, base)
    url.hash = ''
    const isWeb = url.protocol === 'https:' || url.protocol === 'http:'
    return isWeb && !url.username && !url.password && text.length <= MAX_URL_LENGTH ? url : undefined
  } catch {
    return undefined
  }
}

export function requireUrl(text: string): URL {
  const url = readUrl(text)
  if (url) return url
  throw new Fault('invalid-input', 'url must start with https:// or http://, and have no user name or password in it.')
}

export const isHeaderValue = (value: unknown): boolean => typeof value === 'string' && HEADER_VALUE.test(value)

export function requestOf(input: FetchInput): Outgoing {
  const headers = new Map<string, string>()
  let bytes = 0
  for (const [name, value] of Object.entries(input.headers ?? {})) {
    if (!TOKEN.test(name) || !isHeaderValue(value)) {
      const header = JSON.stringify(name.slice(0, 80))
      throw new Fault('invalid-input', `The header ${header} has a character that HTTP does not allow.`)
    }
    bytes += name.length + value.length
    if (bytes > MAX_HEADER_BYTES) throw headersTooLarge()
    if (!OUR_HEADERS.test(name.toLowerCase())) headers.set(name.toLowerCase(), value)
  }
  const method = input.method?.toUpperCase() ?? 'GET'
  return { url: requireUrl(input.url), method, headers, body: input.body?.length ? input.body : undefined }
}

export function headersTooLarge(): Fault {
  return new Fault('too-large', `A request may have ${MAX_HEADER_BYTES} bytes of headers. Send the rest in its body.`)
}
