import { setTimeout as sleep } from 'node:timers/promises'
import { APIError, OpenAI } from 'openai'
import { Stream } from 'openai/streaming'
import { failure } from '../../services/faults.ts'
import { Fault } from '../../wire/fault.ts'
import { clip } from '../../wire/problem.ts'
import { formatDuration, formatSize } from '../../wire/units.ts'
import type { ChatProgress, ChatReply } from '../chat.ts'
import { type Chunk, Draft } from './reply.ts'

export interface Endpoint {
  baseUrl: string
  key: string | undefined
  keyVariable: string
  /** How long the server may send nothing at all, in milliseconds. */
  stall: number
}

/** About half a minute in all, which outlasts a hiccup and not a person's patience. */
const DELAYS_MS = [500, 1000, 2000, 4000, 8000, 16_000]
/** A server that asks for a longer wait is out of quota, which the user should hear at once. */
const MAX_RETRY_AFTER_MS = 120_000
/** A stream spends some hundred bytes on each token, and this is past the longest reply of any model. */
const MAX_STREAM_BYTES = 256 * 2 ** 20

const RETRIED = new Set([408, 429, 500, 502, 503, 504])

/** An OpenAI-compatible API. It retries by itself, since the library does not for a stream that breaks off. */
export class Client {
  readonly #endpoint: Endpoint
  readonly #library: OpenAI

  constructor(endpoint: Endpoint) {
    const { baseUrl: baseURL, key } = endpoint
    // In place of the library's, which it fills from variables that are meant for OpenAI alone.
    const headers = { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) }
    this.#endpoint = endpoint
    this.#library = new OpenAI({
      ...{ baseURL, apiKey: 'unused', maxRetries: 0, logLevel: 'off' },
      fetch: (url: string | URL | Request, init?: RequestInit): Promise<Response> => fetch(url, { ...init, headers }),
    })
  }

  async chat(body: object, signal: AbortSignal, report: (progress: ChatProgress) => void): Promise<ChatReply> {
    for (let tries = 0; ; tries++) {
      try {
        return await this.#stream(body, signal, new Draft(report))
      } catch (error) {
        signal.throwIfAborted()
        const { code, message, transient } = this.#explain(error)
        const asked = retryAfter(error)
        if (!transient || tries === DELAYS_MS.length) throw failure(code, message)
        if (asked > MAX_RETRY_AFTER_MS)
          throw failure(code, `${message} It asks for a wait of ${formatDuration(asked)}.`)
        report({ retry: message })
        await sleep(asked >= 0 ? asked : DELAYS_MS[tries] * (0.75 + Math.random() / 2), undefined, { signal })
      }
    }
  }

  async #stream(body: object, outer: AbortSignal, draft: Draft): Promise<ChatReply> {
    const { stall } = this.#endpoint
    const controller = new AbortController()
    const signal = AbortSignal.any([outer, controller.signal])
    const stalled = (): void => controller.abort(failure('stalled', `sent nothing for ${formatDuration(stall)}`, true))
    const timer = setTimeout(stalled, stall)
    // The library hides keep-alive comments and the closing [DONE], so the bytes are watched on their way to it.
    let [size, tail] = [0, '']
    const watch = new TransformStream<Uint8Array, Uint8Array>({
      transform(bytes, next): void {
        timer.refresh()
        size += bytes.length
        if (size > MAX_STREAM_BYTES) throw failure('endless', `sent over ${formatSize(MAX_STREAM_BYTES)}`)
        tail = (tail + String.fromCharCode(...bytes.subarray(-64))).slice(-64)
        next.enqueue(bytes)
        if (/(^|\n)data: ?\[DONE\]\s*\n$/.test(tail)) next.terminate()
      },
    })
    try {
      const response = await this.#library.post('/chat/completions', { body, signal }).asResponse()
      if (/html|application\/json/.test(response.headers.get('content-type') ?? '')) {
        throw failure('not-a-stream', 'answered with a page or a document, and not a stream. Check --base-url')
      }
      const watched = new Response(response.body?.pipeThrough(watch))
      for await (const chunk of Stream.fromSSEResponse<Chunk>(watched, new AbortController(), this.#library))
        draft.add(chunk)
      signal.throwIfAborted()
    } catch (error) {
      throw signal.aborted ? signal.reason : error
    } finally {
      clearTimeout(timer)
      controller.abort()
    }
    const isWhole = /data: ?\[DONE\]/.test(tail) || (draft.finishReason && draft.hasUsage)
    if (!isWhole) throw failure('cut-off', 'broke off its reply', true)
    if (draft.finishReason === 'insufficient_system_resource') throw failure('overloaded', 'ran out of capacity', true)
    return draft.reply
  }

  #explain(error: unknown): { code: string; message: string; transient: boolean } {
    const { baseUrl, key, keyVariable } = this.#endpoint
    const said = (
      code: string,
      words: string,
      transient = false,
    ): { code: string; message: string; transient: boolean } => {
      const message = `${new URL(baseUrl).host} ${clip(key ? words.replaceAll(key, '***') : words, 1000)}`
      return { code, message: message.replace(/\.?$/, '.'), transient }
    }
    if (error instanceof Fault) return said((error.details as { code: string }).code, error.message, error.transient)
    if (!(error instanceof APIError && (error.status || error.error))) {
      const { code, message } = rootCause(error)
      // Nothing is there, and nothing will be in a moment.
      const isAbsent = code === 'ECONNREFUSED' || code === 'ENOTFOUND'
      return said('unreachable', `cannot be reached: ${message || code}`, !isAbsent)
    }
    const { status = 500, message } = error as APIError
    if (status === 401) return said('bad-key', `wants ${key ? 'another' : 'a'} key. Set ${keyVariable} to a valid one`)
    if (status === 400 && /context.(length|size|window)/i.test(message))
      return said('window-full', `answered ${message}`)
    return said(`http-${status}`, `answered ${message}`, RETRIED.has(status))
  }
}

function rootCause(error: unknown): NodeJS.ErrnoException {
  const { cause } = error as Error
  return cause instanceof Error ? rootCause(cause) : (error as Error)
}

/** In milliseconds, or NaN if the server names no time. */
function retryAfter(error: unknown): number {
  const header = (error instanceof APIError && error.headers?.get('retry-after')) || ''
  return /^[\d.]+$/.test(header) ? Math.round(Number(header) * 1000) : Math.max(0, Date.parse(header) - Date.now())
}
