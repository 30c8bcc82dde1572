import { Headers } from 'headers-polyfill'
import { call } from '../runtime/calls.ts'
import type { HttpResponse } from '../services.ts'
import { bytesOf, TextDecoder, toUtf8 } from './text.ts'

type Content = string | Uint8Array | undefined
type HeadersInput = ConstructorParameters<typeof Headers>[0]

interface RequestOptions {
  method?: string
  headers?: HeadersInput
  body?: unknown
  signal?: AbortSignal | null
}

interface ResponseOptions {
  status?: number
  statusText?: string
  headers?: HeadersInput
}

let contentOf: (body: Body) => Content

/** A body is held whole, so it can be read any number of times. */
class Body {
  readonly headers: Headers
  readonly #content: Content

  static {
    contentOf = (body): Content => body.#content
  }

  constructor(body: unknown, headers?: HeadersInput) {
    this.headers = new Headers(headers)
    if (body === undefined || body === null) return
    if (body instanceof ArrayBuffer || ArrayBuffer.isView(body)) {
      this.#content = bytesOf(body)
      return
    }
    this.#content = String(body).toWellFormed()
    const type = body instanceof URLSearchParams ? 'application/x-www-form-urlencoded' : 'text/plain'
    if (!this.headers.has('content-type')) this.headers.set('content-type', `${type};charset=UTF-8`)
  }

  async bytes(): Promise<Uint8Array> {
    return typeof this.#content === 'object' ? this.#content.slice() : toUtf8(this.#content ?? '')
  }

  async arrayBuffer(): Promise<ArrayBufferLike> {
    return (await this.bytes()).buffer
  }

  async text(): Promise<string> {
    return typeof this.#content === 'object' ? new TextDecoder().decode(this.#content) : (this.#content ?? '')
  }

  async json(): Promise<unknown> {
    return JSON.parse(await this.text())
  }
}

export class Request extends Body {
  readonly url: string
  readonly method: string
  readonly signal: AbortSignal | undefined

  constructor(input: Request | URL | string, options: RequestOptions = {}) {
    const base = input instanceof Request ? input : undefined
    super(options.body ?? (base && contentOf(base)), options.headers ?? base?.headers)
    this.url = base?.url ?? String(input)
    this.method = (options.method ?? base?.method ?? 'GET').toUpperCase()
    this.signal = options.signal ?? base?.signal
  }

  clone(): Request {
    return new Request(this)
  }
}

export class Response extends Body {
  readonly status: number
  readonly statusText: string
  readonly ok: boolean
  url = ''

  constructor(body?: unknown, { status = 200, statusText = '', headers }: ResponseOptions = {}) {
    super(body, headers)
    this.status = status
    this.statusText = statusText
    this.ok = status >= 200 && status < 300
  }

  static json(value: unknown, options: ResponseOptions = {}): Response {
    const response = new Response(toUtf8(JSON.stringify(value)), options)
    if (!response.headers.has('content-type')) response.headers.set('content-type', 'application/json')
    return response
  }

  clone(): Response {
    return Object.assign(new Response(contentOf(this), this), { url: this.url })
  }
}

export async function fetch(input: Request | URL | string, options?: RequestOptions): Promise<Response> {
  const request = new Request(input, options)
  const { method, signal } = request
  // URLSearchParams escapes a secret's placeholder, which the host has to see as it was written.
  const url = request.url.replace(/%7B%7Bsecret%3A(\w+)%7D%7D/g, '{{secret:$1}}')
  const sent = { url, method, headers: Object.fromEntries(request.headers), body: contentOf(request) }
  const answer = await call<HttpResponse<Uint8Array>>('http.fetch', sent, { signal })
  return Object.assign(new Response(answer.body, answer), { url: answer.url })
}
