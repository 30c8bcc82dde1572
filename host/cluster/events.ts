import type { Msg } from '@nats-io/transport-node'
import type { Envelope } from '../kernel/events/envelope.ts'
import type { Listener } from '../kernel/events/listener.ts'
import { isHostTopic } from '../kernel/manifest.ts'
import { type Awaitable, after } from '../wire/awaitable.ts'
import { Fault } from '../wire/fault.ts'
import type { Blobs } from './blobs.ts'
import type { Catalog } from './catalog.ts'
import type { DurableEvents } from './durable.ts'
import { isLocal } from './duties.ts'
import { readNotice, writeNotice } from './frames.ts'
import type { Link } from './link.ts'
import { envelopeOf, headOf, type Notice, valueIn } from './messages.ts'
import type { StandIns } from './stand-ins.ts'

/** Events on their way out or in. More would only take memory while NATS is away. */
const MAX_UNDER_WAY = 10_000

interface Parts {
  link: Link
  blobs: Blobs
  catalog: Catalog
  standIns: StandIns
  durable: DurableEvents
}

/**
 * A plugin of the cluster gets each event once, from the node where it was emitted. What belongs to one node, which is
 * the embedder's listeners and its local plugins, gets a copy on each.
 */
export class Events {
  readonly #parts: Parts
  /** A large payload takes a detour, and those after it wait, so that the order holds. */
  readonly #lines: Record<'out' | 'in', Promise<void> | undefined> = { out: undefined, in: undefined }
  #underWay = 0

  constructor(parts: Parts) {
    this.#parts = parts
    parts.link.listen(parts.link.subject('event'), (message) => this.#hear(message))
  }

  emit(envelope: Envelope, to: string | undefined): Awaitable<void> {
    const { link, standIns, durable } = this.#parts
    const { bus } = link.kernel
    const { topic } = envelope.event
    // The host's own events tell of one node, but a job's caller may be on any.
    const spreads = to === undefined ? !isHostTopic(topic) : to === 'host'
    const standIn = to === undefined ? undefined : standIns.listenerOf(to)
    const listeners = standIn ? [...bus.listenersOf(envelope, 'host'), standIn] : bus.listenersOf(envelope, to)
    const stored = standIns.durableFor(topic, to)
    const isDurable = (listener: Listener): boolean =>
      stored.includes(listener.recipient.name) && this.#isShared(listener)
    if (spreads || stored.length) this.#admit(envelope)
    bus.queue(envelope, stored.length ? listeners.filter((listener) => !isDurable(listener)) : listeners)
    if (spreads) this.#spread(envelope, to)
    if (stored.length === 0) return
    const storing = Promise.all(stored.map((name) => durable.store(name, envelope))).then(() => {})
    this.#track(storing, `The durable event ${topic} may not have been stored`)
    return storing
  }

  #admit(envelope: Envelope): void {
    envelope.payload.encoded(false)
    if (this.#underWay < MAX_UNDER_WAY) return
    const message = `${envelope.event.topic} was not emitted: ${MAX_UNDER_WAY} events are waiting for NATS.`
    throw new Fault('overloaded', message, { transient: true })
  }

  #spread(envelope: Envelope, to: string | undefined): void {
    const { link, blobs } = this.#parts
    const head: Notice = { event: headOf(envelope), ...(to && { to: 'host' }) }
    const payload = envelope.payload.encoded(false) as Uint8Array
    this.#inLine('out', () =>
      after(writeNotice(head, payload, blobs), (data) => link.publish(link.subject('event'), data)),
    )
  }

  #hear({ data }: Msg): void {
    const { link, blobs } = this.#parts
    const { bus } = link.kernel
    const [{ event, to }, wrapped] = readNotice(data)
    if (this.#underWay >= MAX_UNDER_WAY) throw new Fault('overloaded', `${MAX_UNDER_WAY} events are waiting.`)
    const deliver = (payload: unknown): void => {
      const envelope = envelopeOf(event, payload)
      envelope.size = data.length
      bus.queue(
        envelope,
        bus.listenersOf(envelope, to).filter((listener) => !this.#isShared(listener)),
      )
    }
    this.#inLine('in', () => after(valueIn(wrapped, blobs), deliver))
  }

  #isShared({ recipient: { name } }: Listener): boolean {
    const { link, catalog } = this.#parts
    const plugin = link.kernel.plugins.get(name)
    return catalog.plugins.has(name) && !(plugin && (plugin.release.trusted || isLocal(plugin)))
  }

  #inLine(way: 'out' | 'in', work: () => Awaitable<void>): void {
    const working = after(this.#lines[way], work)
    if (!working) return
    const done: Promise<void> = this.#track(working, 'An event did not cross').then(() => {
      if (this.#lines[way] === done) this.#lines[way] = undefined
    })
    this.#lines[way] = done
  }

  /** `host.settled()` and closing wait for it. */
  async #track(work: Promise<void>, failure: string): Promise<void> {
    const { link } = this.#parts
    this.#underWay++
    link.kernel.bus.active++
    await work.catch((error) => link.warn(failure, error))
    this.#underWay--
    link.kernel.bus.rest()
  }
}
