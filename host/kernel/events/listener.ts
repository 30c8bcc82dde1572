import type { Awaitable } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import type { Call } from '../calls/call.ts'
import type { Disposer } from '../scope.ts'
import { inBackground, now, pause } from '../time.ts'
import type { Bus } from './bus.ts'
import type { Envelope } from './envelope.ts'

/** Rides out a burst. A listener that is further behind will not catch up, and must not take the host's memory. */
const MAX_WAITING_EVENTS = 10_000
const MAX_WAITING_BYTES = 64 * 2 ** 20
/** Events that wait when a plugin stops, or the host closes, get this long to be delivered. */
export const LAST_EVENTS_MS = 2000
/** A delivery that takes longer is reported. */
const SLOW_MS = 1000
/** Drops are reported together, so that a flood does not become a flood of reports. */
const DROP_REPORT_MS = 50

/** Whoever is behind a listener. */
export interface Recipient {
  /** A plugin's name, or `host`. */
  name: string
  order: number
  /** Fixes the payload when it is emitted, and returns its size. Only a guest needs this. */
  seal?(envelope: Envelope): number
  /** Something to wait for before the next queued event. */
  pace?(): Promise<void> | undefined
  /** `parent` is there if it waits for the reply. */
  deliver(envelope: Envelope, parent?: Call): Awaitable<unknown>
}

const resolved = Promise.resolve()

/** One recipient's own queue, so that it gets its events in order and holds up nobody else's. */
export class Listener {
  readonly recipient: Recipient
  readonly order: number
  dropped = 0
  readonly #bus: Bus
  #waiting: Envelope[] = []
  #sizes: number[] = []
  #next = 0
  #bytes = 0
  #state: 'idle' | 'due' | 'busy' = 'idle'
  #reported = 0
  #cancelReport: Disposer | undefined
  #onIdle: (() => void) | undefined

  constructor(bus: Bus, recipient: Recipient) {
    this.#bus = bus
    this.recipient = recipient
    this.order = recipient.order
  }

  get depth(): number {
    return this.#waiting.length - this.#next
  }

  push(envelope: Envelope, size: number): void {
    // A function that is only waiting for the emitter to pause can take its events now, and lose none.
    if (this.depth >= MAX_WAITING_EVENTS && this.#state === 'due' && !this.recipient.seal) this.#deliver(false)
    if (this.depth >= MAX_WAITING_EVENTS || this.#bytes + size > MAX_WAITING_BYTES) {
      this.dropped++
      this.#cancelReport ??= inBackground(DROP_REPORT_MS, () => this.#reportDrops())
      return
    }
    this.#waiting.push(envelope)
    this.#sizes.push(size)
    this.#bytes += size
    if (this.#state !== 'idle') return
    this.#state = 'due'
    this.#bus.active++
    resolved.then(this.#wake)
  }

  /** Resolves when it has got through its events. Undefined if it has none. */
  drained(): Promise<void> | undefined {
    if (this.#state === 'idle') return undefined
    return new Promise((resolve) => {
      this.#onIdle = resolve
    })
  }

  /** Gives up on the events that wait, and reports them as dropped. */
  clear(): void {
    this.dropped += this.depth
    this.discard()
    this.#reportDrops()
  }

  /** Forgets the events that wait, since they are no longer wanted. */
  discard(): void {
    this.#next = this.#waiting.length
    this.#bytes = 0
    this.#compact()
  }

  /** Delivers at once as much as needs no waiting, and gives up on the rest. */
  finish(): void {
    if (this.#state === 'due') this.#deliver(false)
    this.clear()
  }

  readonly #wake = (): void => {
    if (this.#state === 'due') this.#resume()
  }

  readonly #resume = (): void => this.#deliver(true)

  #deliver(mayPause: boolean): void {
    this.#state = 'busy'
    while (this.#next < this.#waiting.length) {
      const wait = this.recipient.pace?.() ?? (mayPause ? this.#bus.breathe() : undefined) ?? this.#deliverOne()
      if (!wait) continue
      wait.then(this.#resume)
      return
    }
    this.#state = 'idle'
    this.#onIdle?.()
    this.#onIdle = undefined
    this.#bus.rest()
  }

  #deliverOne(): Promise<void> | undefined {
    const envelope = this.#waiting[this.#next]
    this.#bytes -= this.#sizes[this.#next++]
    if (this.#next * 2 >= this.#waiting.length) this.#compact()
    try {
      const reply = this.recipient.deliver(envelope)
      return reply instanceof Promise ? this.#await(reply, envelope) : undefined
    } catch (error) {
      this.#failed(error, envelope)
      return undefined
    }
  }

  async #await(reply: Promise<unknown>, envelope: Envelope): Promise<void> {
    const start = now()
    try {
      await reply
    } catch (error) {
      this.#failed(error, envelope)
    }
    const end = now()
    const ms = Math.round(end - start)
    if (ms > SLOW_MS) this.#bus.report(this, 'slow', `took ${ms} ms over ${envelope.event.topic}`, { ms }, envelope)
    const turn = pause(end)
    if (turn) await turn
  }

  #failed(error: unknown, envelope: Envelope): void {
    const fault = Fault.from(error)
    const { code, message } = fault
    this.#bus.report(this, 'failed', `failed on ${envelope.event.topic}: ${message}`, { code, message }, envelope)
  }

  #compact(): void {
    this.#waiting = this.#waiting.slice(this.#next)
    this.#sizes = this.#sizes.slice(this.#next)
    this.#next = 0
  }

  #reportDrops(): void {
    this.#cancelReport?.()
    this.#cancelReport = undefined
    const count = this.dropped - this.#reported
    this.#reported = this.dropped
    if (count) this.#bus.report(this, 'dropped', `fell behind or stopped, and lost ${count} of its events`, { count })
  }
}
