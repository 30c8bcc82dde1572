import { Parcel } from '../calls/parcel.ts'
import { newId } from '../ids.ts'

export interface Event<Payload = unknown> {
  id: string
  topic: string
  payload: Payload
  /** The name of the plugin that emitted it, or `host`. Only the host sets this. */
  source: string
  traceId: string
  /** The event in whose course this one was emitted. */
  parentId: string | null
}

/** Where an event comes from. A `Call` is one of these. */
export interface Origin {
  readonly traceId?: string
  readonly cause?: Envelope | undefined
}

/** Events that feed each other end after this many generations, or this many in all. A timer starts a new chain. */
export const MAX_CHAIN_DEPTH = 32
export const MAX_CHAIN_SIZE = 100_000

/** An event with what the bus needs to carry it. */
export class Envelope {
  readonly event: Event
  /** The bytes that it held when a guest sent it. */
  size = 0
  readonly #root: Envelope
  #depth: number
  #descendants = 0
  #payload: Parcel | undefined
  #meta: Parcel | undefined

  constructor(topic: string, payload: unknown, source: string, origin?: Origin) {
    const id = newId()
    const cause = origin?.cause
    const traceId = origin?.traceId ?? cause?.event.traceId ?? id
    this.event = { id, topic, payload, source, traceId, parentId: cause ? cause.event.id : null }
    this.#root = cause ? cause.#root : this
    this.#depth = cause ? cause.#depth + 1 : 0
    // The first listeners may each emit as much as they like. Only what feeds on that is counted.
    if (this.#depth > 1) this.#root.#descendants++
  }

  /** An event that began in another host, after `depth` others that led to it. */
  static adopt(event: Event, depth: number): Envelope {
    const envelope = new Envelope(event.topic, event.payload, event.source)
    Object.assign(envelope.event, event)
    envelope.#depth = depth
    return envelope
  }

  get depth(): number {
    return this.#depth
  }

  get isRunaway(): boolean {
    return this.#depth >= MAX_CHAIN_DEPTH || (this.#depth > 1 && this.#root.#descendants > MAX_CHAIN_SIZE)
  }

  get payload(): Parcel {
    this.#payload ??= new Parcel(this.event.payload, this.size)
    return this.#payload
  }

  get meta(): Parcel {
    const { id, source, traceId, parentId } = this.event
    this.#meta ??= new Parcel({ id, source, traceId, parentId })
    return this.#meta
  }
}
