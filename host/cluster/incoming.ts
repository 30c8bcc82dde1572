import { setTimeout as sleep } from 'node:timers/promises'
import type { Msg } from '@nats-io/transport-node'
import { Call } from '../kernel/calls/call.ts'
import { deadlock } from '../kernel/calls/deadlock.ts'
import { Parcel } from '../kernel/calls/parcel.ts'
import type { Envelope } from '../kernel/events/envelope.ts'
import type { Plugin } from '../kernel/plugins/plugin.ts'
import type { Disposer } from '../kernel/scope.ts'
import { now } from '../kernel/time.ts'
import { type Awaitable, after, attempt } from '../wire/awaitable.ts'
import { encode } from '../wire/codec.ts'
import { Fault } from '../wire/fault.ts'
import type { Blobs } from './blobs.ts'
import { type Reply, type Request, readRequest, writeReply } from './frames.ts'
import type { Link } from './link.ts'
import { bytesOf, envelopeOf, type Terms, valueIn } from './messages.ts'

/** How often a node speaks of the work in its hands, within the time after which that is taken for lost. */
export const PULSES = 5

const NIL = bytesOf(null)
const UNSENT = 'An answer could not be sent'
const NO_INPUT = new Parcel(null)

/** A call that began on another node, which has checked its caller's grants. */
export class Visit extends Call {
  declare readonly depth: number
  readonly expiry: number
  readonly #terms: Terms

  constructor(plugin: string, { terms, traceId, ms }: Request, onProgress: ((value: unknown) => void) | undefined) {
    const { id, event, depth, limits, values, secrets } = terms
    const options = { limits, values, secrets, traceId, onProgress, retry: false }
    super('call', `${plugin}/${id ?? event?.topic}`, NO_INPUT, undefined, options)
    // An event's delivery is a child of this, and must come out as deep as it was.
    this.depth = id ? depth : depth - 1
    this.expiry = now() + ms
    this.#terms = terms
  }

  get waiting(): string[] {
    return this.#terms.waiting ?? []
  }

  override get caller(): string {
    return this.#terms.caller
  }

  override escapes(hook: string): boolean {
    return hook === this.caller || !!this.#terms.hooked?.some((name) => name === hook || name === '*')
  }
}

/** Runs what other nodes send to the plugins of this one. */
export class Incoming {
  readonly #link: Link
  readonly #blobs: Blobs
  readonly #replies: string
  /** By the subject of their replies. */
  readonly #running = new Map<string, Visit>()
  readonly #held: [to: string, data: Uint8Array][] = []
  readonly #draining = new Set<Promise<unknown>>()

  constructor(link: Link, blobs: Blobs) {
    this.#link = link
    this.#blobs = blobs
    this.#replies = link.subject('reply.')
    link.listen(link.subject('cancel'), (message) => this.#running.get(message.string())?.cancel())
  }

  /** Joins a plugin's queue group. What comes when it no longer `runs` is declined, and so goes to another node. */
  serve(plugin: Plugin, runs: () => boolean): Disposer {
    const link = this.#link
    const hear = (message: Msg): Awaitable<void> => this.#hear(plugin, message, runs)
    const subscription = link.listen(link.subject(`call.${plugin.name}`), hear, 'nodes')
    return (): void => {
      const drained: Promise<unknown> = subscription
        .drain()
        .catch(() => subscription.unsubscribe())
        .then(() => this.#draining.delete(drained))
      this.#draining.add(drained)
    }
  }

  pulse(): void {
    const time = now()
    for (const [to, visit] of this.#running) {
      // Its caller has given up, or has died and cannot say so.
      if (time > visit.expiry) visit.cancel()
      else if (!this.#link.reconnected) this.#reply(to, { kind: 'working', fuel: 0, memory: 0 }, NIL)
    }
  }

  /** Resolves when all that has arrived is answered, or after `ms`. */
  async settled(ms: number): Promise<void> {
    const end = now() + ms
    const isBusy = (): boolean => this.#running.size + this.#draining.size > 0 && !this.#link.reconnected
    while (isBusy() && now() < end) await sleep(10)
  }

  #hear(plugin: Plugin, { reply: to, data }: Msg, runs: () => boolean): Awaitable<void> {
    // Otherwise a sender could have this node publish a plugin's output to any subject, with this node's rights.
    if (!to?.startsWith(this.#replies)) throw new Fault('invalid-input', 'It does not come from a node.')
    const [request, wrapped] = readRequest(data)
    const progress = (value: unknown): unknown =>
      this.#reply(to, { kind: 'progress', fuel: 0, memory: 0 }, bytesOf(value))
    const visit = new Visit(plugin.name, request, request.terms.progress ? progress : undefined)
    let declined = false
    const run = (input: unknown): Awaitable<unknown> => {
      declined = !runs()
      return declined ? null : this.#run(plugin, visit, request.terms, input)
    }
    const end = (kind: Reply['kind'], value: Uint8Array): Awaitable<void> =>
      after(
        this.#reply(to, { kind: declined ? 'declined' : kind, fuel: visit.fuel, memory: visit.memory }, value),
        () => {
          this.#running.delete(to)
        },
      )
    this.#running.set(to, visit)
    return attempt(
      () => after(after(valueIn(wrapped, this.#blobs), run), (output) => encode(output, 'output') as Uint8Array),
      (output) => end('value', output),
      (error) => end('fault', bytesOfFault(Fault.from(error))),
    )
  }

  #run(plugin: Plugin, visit: Visit, { id, event, waits }: Terms, input: unknown): Awaitable<unknown> {
    const { path, bus } = plugin.kernel
    if (visit.waiting.includes(plugin.name)) throw deadlock(visit, plugin.queue.running)
    visit.cause = event && envelopeOf(event, id ? null : input)
    if (id) {
      visit.input = input
      return path.send(visit)
    }
    const envelope = visit.cause as Envelope
    if (!event || !mayHear(plugin, envelope)) throw new Fault('denied', `${plugin.name} may not hear that event.`)
    if (!waits) return bus.queue(envelope, [plugin.inbox.listener])
    const reply = plugin.inbox.deliver(envelope, visit)
    return reply instanceof Promise ? visit.await(reply) : reply
  }

  /** The client makes a system call for each reply that is ready alone, so those of a burst are held until it ends. */
  #post(to: string, data: Uint8Array): void {
    if (this.#running.size <= 1 && this.#held.length === 0) this.#link.publish(to, data)
    else if (this.#held.push([to, data]) === 1) process.nextTick(this.#release)
  }

  readonly #release = (): void => {
    try {
      for (const [to, data] of this.#held.splice(0)) this.#link.publish(to, data)
    } catch (error) {
      this.#link.warn(UNSENT, error)
    }
  }

  /** A reply that cannot be sent is one that its caller takes for lost. */
  #reply(to: string, head: Reply, value: Uint8Array): Awaitable<void> {
    const link = this.#link
    return attempt(
      () => writeReply(head, value, this.#blobs),
      (data) => after(link.reconnected, () => this.#post(to, data)),
      (error) => link.warn(UNSENT, error),
    )
  }
}

/** The sender went by what it knew of the plugin's grants. These are the ones that count. */
function mayHear({ inbox, release, kernel }: Plugin, { event: { topic, payload } }: Envelope): boolean {
  if (!topic.startsWith('hook.')) return inbox.hears(topic)
  const id = String(Object(payload).capability)
  const names = [id, ...release.grants.granted.flatMap((words) => /^hook:([\w-]+\/)/.exec(words)?.[1].concat(id) ?? [])]
  return names.some((name) => kernel.hooks.find(name).includes(inbox.listener))
}

/** A trusted function may put anything in a fault's details. */
function bytesOfFault(fault: Fault): Uint8Array {
  const { code, transient } = fault
  try {
    return bytesOf(fault.toJSON())
  } catch {
    return bytesOf({ code, transient, message: fault.message.slice(0, 4000).toWellFormed() })
  }
}
