import { type Awaitable, after, perform, type Steps, wait } from '../../wire/awaitable.ts'
import { decode } from '../../wire/codec.ts'
import { Fault } from '../../wire/fault.ts'
import { Call } from '../calls/call.ts'
import { cannotWait } from '../calls/faults.ts'
import { Parcel } from '../calls/parcel.ts'
import { checked } from '../calls/path.ts'
import type { Offer } from '../calls/registry.ts'
import type { LoadOptions, Package } from '../driver.ts'
import type { Listener } from '../events/listener.ts'
import type { Kernel } from '../kernel.ts'
import { Counter } from './counter.ts'
import { Inbox } from './inbox.ts'
import { Lifecycle } from './lifecycle.ts'
import { Queue } from './queue.ts'
import { Release } from './release.ts'
import { Supervisor } from './supervisor.ts'

export type PluginState = 'registered' | 'starting' | 'started' | 'stopping' | 'stopped' | 'failed' | 'unloaded'

/** Work that has a plugin to itself. */
export type Job<T> = (job: Call) => Steps<T>

/** Stack that a synchronous caller must leave for its callee, in slots of eight bytes. */
const HEADROOM = { sandboxed: new Array(32_768).fill(0), trusted: new Array(2048).fill(0) }

/** A plugin under its name, through all its versions. It takes work, and keeps the accounts. */
export class Plugin {
  readonly kernel: Kernel
  readonly name: string
  /** Its place in the operator's order. */
  readonly order: number
  readonly queue: Queue
  readonly supervisor: Supervisor
  readonly inbox: Inbox
  readonly lifecycle = new Lifecycle(this)
  /** By capability id, and for `:event` and `:lifecycle`. */
  readonly counters = new Map<string, Counter>()
  /** The listeners of a trusted plugin, each with the topics that it hears. */
  readonly listeners = new Map<Listener, (topic: string) => boolean>()
  release: Release
  state: PluginState = 'registered'
  /** Why it is `failed`. */
  failure: Fault | undefined
  healthy = true
  /** Takes its work while its one instance is in another host. None of its code runs here meanwhile. */
  elsewhere: ((call: Call) => Awaitable<unknown>) | undefined

  constructor(kernel: Kernel, name: string, order: number, source: Package, options: LoadOptions) {
    this.kernel = kernel
    this.name = name
    this.order = order
    this.queue = new Queue(name)
    this.supervisor = new Supervisor(name, kernel.supervision)
    this.release = new Release(this, source, options, 1)
    this.inbox = new Inbox(this)
    this.queue.limit = this.release.limits.queue
  }

  get accepting(): boolean {
    return this.state === 'started' || this.state === 'starting' || this.state === 'registered'
  }

  get allListeners(): Listener[] {
    return [this.inbox.listener, ...this.listeners.keys()]
  }

  /** Takes a call or an event, and runs it in its turn. */
  readonly submit = (call: Call): Awaitable<unknown> => {
    const { driver, trusted } = this.release
    const isLastEvent = this.state === 'stopping' && call.kind === 'event' && !call.parent
    if (!this.accepting && !isLastEvent) throw this.unavailable()
    if (this.elsewhere) return this.elsewhere(call)
    if (call.sync) {
      if (!trusted && driver?.placement !== 'sync') throw cannotWait(call)
      // A caller near the end of the stack overflows here, and not in the middle of another plugin's state.
      if (call.parent) Reflect.apply(Boolean, undefined, trusted ? HEADROOM.trusted : HEADROOM.sandboxed)
    }
    if (!trusted) call.parcel.encoded(driver?.prefersJson ?? false)
    return this.queue.admit(call, this.#serve)
  }

  readonly #serve = (call: Call): Awaitable<unknown> => {
    if (call.offer?.withdrawn) return this.#serveAnew(call, call.offer)
    return this.lifecycle.isUp ? this.release.instances.run(call) : perform(this.#startAndServe(call))
  }

  /** A call that has waited through a swap or a restart is held to the schemas of what now runs it. */
  #serveAnew(call: Call, { capability }: Offer): Awaitable<unknown> {
    const { offers, trusted, driver } = this.release
    const offer = offers.get(capability.id)
    if (!offer) throw this.accepting ? this.kernel.registry.notFound(call) : this.unavailable()
    call.offer = offer
    checked(offer, 'input', trusted ? call.input : decode(call.parcel.encoded(driver?.prefersJson ?? false), 'input'))
    return after(this.#serve(call), (output) => checked(offer, 'output', output))
  }

  *#startAndServe(call: Call): Steps<unknown> {
    if (!this.accepting) throw this.unavailable()
    yield* this.lifecycle.bringUp(call)
    if (call.stopped) throw call.stopped
    return yield* wait(this.release.instances.run(call))
  }

  /** Runs a job once all earlier work has ended, and holds all later work until it is done. */
  async exclusively<T>(job: Job<T>, parent?: Call): Promise<T> {
    const call = new Call('lifecycle', this.name, new Parcel(null), parent)
    if (parent) parent.awaiting = [call]
    return this.queue.admit(call, () => perform(job(call)))
  }

  /** Like `exclusively`, for housekeeping: it is left out if the plugin has anything else to do. */
  whenIdle<T>(job: Job<T>): Promise<T> | undefined {
    const idle = this.state === 'started' && this.queue.running.length + this.queue.depth === 0
    return idle ? this.exclusively(job) : undefined
  }

  /** An instance has returned, or else ended with `crash`. */
  ran(call: Call, fuel: number, ms: number, crash: Fault | undefined): void {
    const { kind, capability, memory, offer } = call
    const counter = kind === 'call' ? offer?.counter : this.counterOf(kind === 'event' ? ':event' : ':lifecycle')
    counter?.ran(fuel, ms)
    if (crash) {
      // What a caller brought about is no sign of a broken plugin.
      if (crash.code !== 'cancelled' && !(call.options.limits && crash.code !== 'trap')) this.supervisor.crashed(crash)
      if (crash.code !== 'cancelled') this.announce('crashed', { code: crash.code, message: crash.message }, call)
    } else if (kind !== 'lifecycle') this.supervisor.recovered()
    if (this.kernel.usageListeners.size && !call.to?.trusted) {
      this.kernel.reportUsage({ plugin: this.name, kind, capability, fuel, memory, ms }, call)
    }
  }

  counterOf(key: string): Counter {
    let counter = this.counters.get(key)
    if (!counter) {
      counter = new Counter()
      this.counters.set(key, counter)
    }
    return counter
  }

  /** Who gets an event that is addressed to this plugin. */
  listenersOf(topic: string): Listener[] {
    if (!this.release.trusted) return this.inbox.hears(topic) ? [this.inbox.listener] : []
    return [...this.listeners].flatMap(([listener, hears]) => (hears(topic) ? listener : []))
  }

  announce(what: string, facts?: object, origin?: Call): void {
    const payload = { plugin: this.name, version: this.release.manifest.version, ...facts }
    this.kernel.bus.announce(`plugin.${what}`, payload, origin)
  }

  unavailable(): Fault {
    const { name, state, failure } = this
    const why = failure ? `failed to start: ${failure.message}` : `is ${state}.`
    return new Fault('unavailable', `${name} ${why}`, { transient: !failure, details: { plugin: name, state } })
  }
}
