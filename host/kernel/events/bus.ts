import { type Awaitable, perform, type Steps, wait } from '../../wire/awaitable.ts'
import { Fault, type FaultData } from '../../wire/fault.ts'
import { asText } from '../../wire/problem.ts'
import type { Call } from '../calls/call.ts'
import type { Kernel } from '../kernel.ts'
import { isId } from '../pattern.ts'
import type { Disposer } from '../scope.ts'
import { now, pause } from '../time.ts'
import { Envelope, MAX_CHAIN_DEPTH, MAX_CHAIN_SIZE, type Origin } from './envelope.ts'
import type { Listener } from './listener.ts'
import { inOrder, Subscriptions } from './subscriptions.ts'

/** One listener's part in what `dispatch` returns. */
export type Reply = { listener: string } & ({ ok: true; value: unknown } | { ok: false; fault: FaultData })

/** Quick deliveries between two looks at the clock. */
const DELIVERIES_PER_LOOK = 64
/** A listener that keeps failing is in the log once in this time. The events tell of every failure. */
const LOG_INTERVAL_MS = 1000

export class Bus {
  /** The plugins' listeners, which get what is addressed to nobody in particular. */
  readonly plugins = new Subscriptions()
  /** The embedder's listeners, which get everything. */
  readonly observers = new Subscriptions()
  /** How many listeners have events to get through. */
  active = 0
  /** The event that a function of the embedder's is handling just now. */
  delivering: Envelope | undefined
  #taps: ((envelope: Envelope) => void)[] = []
  readonly #kernel: Kernel
  readonly #lastLogged = new WeakMap<Listener, number>()
  readonly #onRest: (() => void)[] = []
  #deliveries = 0
  #lastTopic = 'host'

  constructor(kernel: Kernel) {
    this.#kernel = kernel
  }

  /** Sees each event as it is sent. It is no listener: it has no queue, and no part in a dispatch's replies. */
  tap(see: (envelope: Envelope) => void): Disposer {
    this.#taps = [...this.#taps, see]
    return (): void => {
      this.#taps = this.#taps.filter((other) => other !== see)
    }
  }

  /** Queues an event for its listeners. With `to`, that plugin is the only one to get it, and with `host` none is. */
  emit(envelope: Envelope, to?: string): Awaitable<void> {
    const { peers } = this.#kernel
    return peers ? peers.emit(envelope, to) : this.queue(envelope, this.listenersOf(envelope, to))
  }

  queue(envelope: Envelope, listeners: Listener[]): void {
    // A payload that cannot cross is refused before anyone has it.
    let size = envelope.size
    for (const { recipient } of listeners) size = recipient.seal?.(envelope) ?? size
    for (const listener of listeners) listener.push(envelope, size)
  }

  /** Runs the listeners in order. `call` is what waits for them, and pays for their fuel. */
  dispatch(envelope: Envelope, call: Call, to?: string): Awaitable<Reply[]> {
    return perform(this.#collect(this.listenersOf(envelope, to), envelope, call))
  }

  /** Emits one of the host's own events. That never fails: a chain that has run away just ends. */
  announce(topic: string, payload: unknown, origin?: Origin, to?: string): void {
    if (!to && !this.#taps.length && this.plugins.find(topic).length + this.observers.find(topic).length === 0) return
    try {
      this.emit(new Envelope(topic, payload, 'host', origin), to)
    } catch (error) {
      if (!(error instanceof Fault)) throw error
    }
  }

  /** Resolves when no event waits or runs. */
  async settled(): Promise<void> {
    if (this.active > 0) await new Promise<void>((resolve) => this.#onRest.push(resolve))
  }

  /** A listener has nothing left to do. */
  rest(): void {
    if (--this.active === 0 && this.#onRest.length) for (const resolve of this.#onRest.splice(0)) resolve()
  }

  /** Keeps a stream of events from holding the thread. */
  breathe(): Promise<void> | undefined {
    return ++this.#deliveries % DELIVERIES_PER_LOOK === 0 ? pause() : undefined
  }

  report(listener: Listener, what: string, words: string, facts: object, cause?: Envelope): void {
    const plugin = listener.recipient.name
    const topic = cause?.event.topic
    if (now() - (this.#lastLogged.get(listener) ?? -Infinity) > LOG_INTERVAL_MS) {
      this.#lastLogged.set(listener, now())
      this.#kernel.warn(plugin, `A listener ${words}`)
    }
    if (topic?.startsWith('plugin.listener.')) return
    this.announce(`plugin.listener.${what}`, { plugin, ...(topic && { topic }), ...facts }, { cause })
  }

  /** Admits an event, which the taps then see, and gives those who are to get it. */
  listenersOf(envelope: Envelope, to: string | undefined): Listener[] {
    const { topic } = envelope.event
    if (topic !== this.#lastTopic) this.#lastTopic = checkTopic(topic)
    if (envelope.isRunaway) throw runaway(topic)
    for (const see of this.#taps) see(envelope)
    if (to === 'host') return this.observers.find(topic)
    const plugins = to === undefined ? this.plugins.find(topic) : this.#kernel.plugins.require(to).listenersOf(topic)
    if (this.observers.isEmpty) return plugins
    const observers = this.observers.find(topic)
    if (plugins.length === 0) return observers
    return observers.length ? inOrder([...plugins, ...observers]) : plugins
  }

  *#collect(listeners: Listener[], envelope: Envelope, call: Call): Steps<Reply[]> {
    const replies: Reply[] = []
    for (const { recipient } of listeners) {
      try {
        const reply = recipient.deliver(envelope, call)
        const value = reply instanceof Promise ? yield* wait(call.await(reply)) : reply
        replies.push({ listener: recipient.name, ok: true, value: value ?? null })
      } catch (error) {
        if (call.stopped) throw call.stopped
        replies.push({ listener: recipient.name, ok: false, fault: Fault.from(error).toJSON() })
      }
    }
    return replies
  }
}

function checkTopic(topic: string): string {
  if (typeof topic === 'string' && isId(topic)) return topic
  const advice = 'Join words of letters, digits, _ and - with dots, as in task.completed.'
  throw new Fault('invalid-input', `${JSON.stringify(asText(topic).slice(0, 80))} is not a topic. ${advice}`)
}

function runaway(topic: string): Fault {
  return new Fault(
    'overloaded',
    `${topic} was not emitted: events may cause each other ${MAX_CHAIN_DEPTH} deep, and ${MAX_CHAIN_SIZE} in all.\n` +
      'For work that goes on, use a timer.',
  )
}
