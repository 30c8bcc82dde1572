import { setTimeout as sleep } from 'node:timers/promises'
import type { Consumer, JsMsg } from '@nats-io/jetstream'
import type { Envelope } from '../kernel/events/envelope.ts'
import type { Plugin } from '../kernel/plugins/plugin.ts'
import type { Disposer } from '../kernel/scope.ts'
import { atMost } from '../kernel/time.ts'
import { Fault } from '../wire/fault.ts'
import type { Blobs } from './blobs.ts'
import { readNotice, writeNotice } from './frames.ts'
import { PULSES } from './incoming.ts'
import { codeOf, type Link } from './link.ts'
import { envelopeOf, headOf, valueIn } from './messages.ts'

/** An event that its listener fails on this often is given up, so that it cannot hold up the rest for ever. */
const MAX_DELIVERIES = 10
/** Per listener. Past this an emit fails, and nothing that is stored is dropped. */
const MAX_STORED_EVENTS = 1_000_000
const PULL_MS = 2000
const NO_SUCH_CONSUMER = 10014

/** The events of durable listeners: a work queue in JetStream, with a subject and a consumer for each plugin. */
export class DurableEvents {
  readonly #link: Link
  readonly #blobs: Blobs
  readonly #stream: string

  constructor(link: Link, blobs: Blobs) {
    this.#link = link
    this.#blobs = blobs
    this.#stream = link.storeName('events')
  }

  async prepare(): Promise<void> {
    const { manager, replicas } = this.#link
    const limits = { max_msgs_per_subject: MAX_STORED_EVENTS, discard: 'new', discard_new_per_subject: true } as const
    const config = { name: this.#stream, subjects: [this.#subjectOf('*')], num_replicas: replicas, ...limits }
    const create = (): Promise<unknown> => manager.streams.add({ ...config, retention: 'workqueue' })
    await this.#link.persist(() => manager.streams.info(this.#stream).catch(create))
  }

  async store(plugin: string, envelope: Envelope): Promise<void> {
    const data = await writeNotice(
      { event: headOf(envelope) },
      envelope.payload.encoded(false) as Uint8Array,
      this.#blobs,
    )
    const msgID = `${plugin}.${envelope.event.id}`
    await this.#link.persist(() => this.#link.jetstream.publish(this.#subjectOf(plugin), data, { msgID }))
  }

  async clear(plugin: string): Promise<void> {
    await this.#link.persist(() => this.#link.manager.streams.purge(this.#stream, { filter: this.#subjectOf(plugin) }))
  }

  /** Takes this node's share of a plugin's events, one at a time, for as long as it `runs` here. */
  consume(plugin: Plugin, runs: () => boolean): Disposer {
    let wanted = true
    void this.#pull(plugin, () => wanted && !this.#link.nats.isClosed(), runs)
    return (): void => {
      wanted = false
    }
  }

  async #pull(plugin: Plugin, wanted: () => boolean, runs: () => boolean): Promise<void> {
    let consumer: Consumer | undefined
    while (wanted()) {
      try {
        consumer ??= await this.#consumerOf(plugin)
        await plugin.inbox.pace()
        const message = await nextOf(consumer)
        if (message && wanted() && runs()) await this.#handle(plugin, message)
        else message?.nak(PULL_MS / 10)
      } catch (error) {
        if (error instanceof Fault) this.#link.warn('Its durable events cannot be read', error, plugin.name)
        consumer = undefined
        await sleep(250, undefined, { ref: false })
      }
    }
  }

  #consumerOf({ name, release }: Plugin): Promise<Consumer> {
    const { manager, jetstream, silence } = this.#link
    // One at a time keeps their order, even from one holder of the lease to the next.
    const pace = { max_ack_pending: release.manifest.instances === 'single' ? 1 : 1000 }
    return this.#link.persist(async () => {
      let info = await manager.consumers.info(this.#stream, name).catch((error) => {
        if (codeOf(error) !== NO_SUCH_CONSUMER) throw error
        const terms = { ack_policy: 'explicit', ack_wait: Math.round(silence) * 1e6, ...pace } as const
        return manager.consumers.add(this.#stream, {
          durable_name: name,
          filter_subject: this.#subjectOf(name),
          ...terms,
        })
      })
      if (info.config.max_ack_pending !== pace.max_ack_pending)
        info = await manager.consumers.update(this.#stream, name, pace)
      return jetstream.consumers.getConsumerFromInfo(info)
    })
  }

  async #handle(plugin: Plugin, message: JsMsg): Promise<void> {
    const { inbox, kernel, name } = plugin
    const working = setInterval(() => this.#link.nats.isClosed() || message.working(), this.#link.silence / PULSES)
    let envelope: Envelope | undefined
    let wrapped: Uint8Array | undefined
    kernel.bus.active++
    try {
      const [{ event }, value] = readNotice(message.data)
      wrapped = value
      envelope = envelopeOf(event, await valueIn(value, this.#blobs))
      if (!plugin.accepting) throw plugin.unavailable()
      if (inbox.hears(event.topic)) await inbox.deliver(envelope)
    } catch (error) {
      const { code, message: reason } = Fault.from(error)
      const tries = message.info.deliveryCount
      const isLast = code !== 'unavailable' && (!envelope || tries >= MAX_DELIVERIES)
      const words = `failed on a durable event, which ${isLast ? 'is given up' : 'will come again'}: ${reason}`
      if (isLast) kernel.warn(name, `A listener ${words}`)
      kernel.bus.report(inbox.listener, 'failed', words, { code, message: reason, tries }, envelope)
      if (!isLast) return message.nak(Math.min(50 * 2 ** tries, 30_000))
    } finally {
      clearInterval(working)
      kernel.bus.rest()
    }
    if (await message.ackAck()) await this.#blobs.discard(wrapped)
  }

  #subjectOf(plugin: string): string {
    return this.#link.subject(`durable.${plugin}`)
  }
}

/** A pull whose server has died never ends. If one that is given up brings an event after all, that comes again. */
async function nextOf(consumer: Consumer): Promise<JsMsg | null> {
  const pulled = consumer.next({ expires: PULL_MS })
  await atMost(2 * PULL_MS, pulled)
  return Promise.race([pulled, null])
}
