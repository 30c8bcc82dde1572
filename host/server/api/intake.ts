import type { Context } from 'hono'
import { decode } from '../../wire/codec.ts'
import { Fault } from '../../wire/fault.ts'
import { parse } from '../../wire/json.ts'
import { formatSize } from '../../wire/units.ts'
import { Refusal } from './access.ts'
import { MSGPACK } from './answers.ts'
import { headerOf } from './headers.ts'

/** The largest value fits, in base64. */
export const MAX_BODY = 24 * 2 ** 20
/** The bodies of all requests under way. Each is held as bytes, as text and as a value, so this is a third of the cost. */
const MAX_HELD = 96 * 2 ** 20
/** Requests under way: room for several full queues. A queue bounds only one plugin, and a trusted one has none. */
const MAX_REQUESTS = 4096

const decoder = new TextDecoder('utf-8', { fatal: true })

/** Reads the whole of a body whose length is known. */
export type BodyReader = (c: Context) => Promise<Uint8Array>

const readRequest: BodyReader = async ({ req }) => new Uint8Array(await req.raw.arrayBuffer())

/** What is held for the requests that are under way. Past its limits, a request is refused before it is read. */
export class Intake {
  requests = 0
  bytes = 0
  readonly read: BodyReader

  constructor(read: BodyReader = readRequest) {
    this.read = read
  }

  open(c: Context): Body {
    if (this.requests >= MAX_REQUESTS) throw overloaded(`${MAX_REQUESTS} requests`)
    this.requests++
    return new Body(this, c)
  }
}

/** The body of one request. It counts against the intake until it is closed. */
export class Body {
  readonly #intake: Intake
  readonly #c: Context
  #held = 0
  #holders = 1

  constructor(intake: Intake, c: Context) {
    this.#intake = intake
    this.#c = c
  }

  /** The value in it, as MessagePack if it says so and otherwise as JSON. Undefined if it is empty. */
  async value(): Promise<unknown> {
    const bytes = await this.bytes()
    if (bytes.length === 0) return undefined
    const type = headerOf(this.#c, 'content-type') ?? ''
    if (type !== 'application/json' && MSGPACK.test(type)) return decode(bytes, 'input')
    return parse(textOf(bytes), 'input')
  }

  async text(): Promise<string> {
    return textOf(await this.bytes())
  }

  /** Makes it count after its handler has returned, until the result is called. */
  keep(): () => void {
    this.#holders++
    return (): void => this.close()
  }

  close(): void {
    if (--this.#holders > 0) return
    this.#intake.requests--
    this.#intake.bytes -= this.#held
  }

  bytes(): Promise<Uint8Array> {
    const encoding = headerOf(this.#c, 'content-encoding')
    if (encoding && encoding !== 'identity') {
      throw new Refusal(415, 'invalid-input', 'A compressed body is not accepted. Send it as it is.')
    }
    const length = Number(headerOf(this.#c, 'content-length'))
    if (!(length >= 0) || headerOf(this.#c, 'transfer-encoding')) return this.#gather()
    this.#hold(length)
    return this.#intake.read(this.#c)
  }

  /** A body that does not say how long it is. */
  async #gather(): Promise<Uint8Array> {
    const reader = this.#c.req.raw.body?.getReader()
    // One buffer that doubles, since a list of pieces of one byte each would take a hundred times their size.
    let bytes = new Uint8Array(1024)
    for (let piece = await reader?.read(); piece?.value; piece = await reader?.read()) {
      const at = this.#held
      this.#hold(piece.value.length)
      if (this.#held > bytes.length) {
        const before = bytes
        bytes = new Uint8Array(Math.min(2 * this.#held, MAX_BODY))
        bytes.set(before)
      }
      bytes.set(piece.value, at)
    }
    return bytes.subarray(0, this.#held)
  }

  #hold(bytes: number): void {
    if (this.#held + bytes > MAX_BODY) {
      throw new Fault('too-large', `A request's body may take ${formatSize(MAX_BODY)}. Send less at a time.`)
    }
    if (this.#intake.bytes + bytes > MAX_HELD) throw overloaded(`${formatSize(MAX_HELD)} of requests`)
    this.#held += bytes
    this.#intake.bytes += bytes
  }
}

function overloaded(what: string): Fault {
  return new Fault('overloaded', `The server already has ${what} under way. Try again later.`, { transient: true })
}

function textOf(bytes: Uint8Array): string {
  try {
    return decoder.decode(bytes)
  } catch {
    throw new Fault('invalid-input', 'The body is not UTF-8. For MessagePack, set Content-Type: application/msgpack.')
  }
}
