import type { ServiceCall } from '../../kernel/calls/registry.ts'
import type { Release } from '../../kernel/plugins/release.ts'
import type { Disposer } from '../../kernel/scope.ts'
import { inBackground } from '../../kernel/time.ts'
import { Fault } from '../../wire/fault.ts'
import { bodyOf, ROOM } from '../../wire/large-body.ts'
import { MAX_VALUE_BYTES } from '../../wire/limits.ts'
import { failure } from '../faults.ts'
import { httpLimitReached } from './limits.ts'
import type { Redactor } from './redactor.ts'
import { follow } from './redirects.ts'
import type { Secrets } from './secrets.ts'
import type { Incoming, Outgoing, Transport } from './transport.ts'

/** Each holds a socket and its buffers. */
const MAX_OPEN = 64
/** The bodies that the host holds at once for one plugin. */
const MAX_HELD_BYTES = 64 * 2 ** 20
/** A whole body has to fit in one value, beside its headers and URL. */
const MAX_WHOLE_BODY = MAX_VALUE_BYTES - ROOM
/** What a piece of a body costs to keep, however short it is. */
const PIECE_BYTES = 128

/** Failures that say nothing against trying again. */
const TRANSIENT = /^(ECONN|EPIPE|ETIMEDOUT|EAI_AGAIN|E(NET|HOST)UNREACH|UND_ERR_SOCKET)/

const newLoad = (): { open: number; bytes: number } => ({ open: 0, bytes: 0 })

export interface Head {
  status: number
  headers: Record<string, string>
  url: string
}

/** One fetch, from its first request to the last byte of its last response. It ends with its plugin at the latest. */
export class Transfer {
  readonly close: Disposer
  readonly #owner: Release
  readonly #request: Outgoing
  readonly #load: ReturnType<typeof newLoad>
  readonly #controller = new AbortController()
  #response: Incoming | undefined
  #redactor: Redactor | undefined
  #fault: Fault | undefined
  #received = 0
  #held = 0
  #isOver = false

  constructor(owner: Release, request: Outgoing) {
    const { name, scope, limits } = owner
    const load = scope.local(newLoad)
    if (load.open >= MAX_OPEN) {
      throw new Fault('overloaded', `${name} has ${MAX_OPEN} requests open, which is the most. Finish or close some.`)
    }
    this.#owner = owner
    this.#request = request
    this.#load = load
    load.open++
    const expire = (): void => this.#fail(httpLimitReached('httpTimeout', owner))
    const disarm = limits.httpTimeout < Infinity ? inBackground(limits.httpTimeout, expire) : undefined
    this.close = scope.defer(() => {
      disarm?.()
      load.open--
      load.bytes -= this.#held
      if (this.#isOver) return
      this.#fault ??= new Fault('cancelled', 'The request was closed.')
      this.#controller.abort()
      this.#response?.close()
    })
  }

  get isOpen(): boolean {
    return !this.#isOver && !this.#fault
  }

  async start(transport: Transport, call: ServiceCall, secrets: Secrets): Promise<Head> {
    this.#hold(this.#request.body?.length ?? 0)
    const send = (request: Outgoing): Promise<Incoming> => transport(request, call, this.#controller.signal)
    this.#response = await follow(this.#request, call, secrets, send)
    const { status, headers } = this.#response
    const url = this.#request.url.href
    const redactor = secrets.redactor()
    if (!redactor) return { status, headers, url }
    this.#redactor = redactor
    const kept = Object.entries(headers).filter(([name]) => name !== 'content-length' && !secrets.isIn(name))
    const redacted = kept.map(([name, value]) => [name, redactor.text(value)])
    return { status, headers: Object.fromEntries(redacted), url: redactor.text(url) }
  }

  /** The next bytes, which are never none, or null at the end. */
  async read(): Promise<Uint8Array | null> {
    while (!this.#isOver) {
      const next = this.#fault ? null : await (this.#response as Incoming).read()
      if (this.#fault) throw this.#fault
      this.#received += next?.length ?? 0
      if (this.#received > this.#owner.limits.httpBody) throw httpLimitReached('httpBody', this.#owner)
      this.#isOver = !next
      if (!next) this.close()
      const bytes = this.#redactor ? this.#redactor.push(next) : next
      if (bytes?.length) return bytes
    }
    return null
  }

  async readAll(): Promise<Uint8Array> {
    const pieces: Uint8Array[] = []
    let length = 0
    for (let piece = await this.read(); piece; piece = await this.read()) {
      length += piece.length
      if (length > MAX_WHOLE_BODY) {
        throw new Fault('too-large', 'The response does not fit in 16 MiB. Read it in pieces, with stream: true.')
      }
      if (!this.#isOver) this.#hold(piece.length + PIECE_BYTES)
      pieces.push(piece)
    }
    return bodyOf(pieces, length)
  }

  /** Waits for a step of this transfer. If that fails or its call is stopped, the transfer ends. */
  during<T>(call: ServiceCall, step: Promise<T>): Promise<T> {
    const explained = step.catch((error) => {
      this.#fail(error instanceof Fault ? error : this.#networkFailure(error))
      throw this.#fault
    })
    return call.race(explained, this.close)
  }

  #hold(bytes: number): void {
    this.#held += bytes
    this.#load.bytes += bytes
    if (this.#load.bytes <= MAX_HELD_BYTES) return
    throw new Fault(
      'overloaded',
      `${this.#owner.name} has over 64 MiB of bodies under way. Make fewer requests at once.`,
    )
  }

  #fail(fault: Fault): void {
    this.#fault ??= fault
    this.close()
  }

  #networkFailure(error: { code?: unknown } | undefined): Fault {
    const code = typeof error?.code === 'string' ? error.code : 'network'
    return failure(code, `The request to ${this.#request.url.host} failed (${code}).`, TRANSIENT.test(code))
  }
}
