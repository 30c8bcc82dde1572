import { attempt } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import type { Envelope } from '../events/envelope.ts'
import { newId } from '../ids.ts'
import type { Limits, LimitsInput } from '../limits.ts'
import type { Queue } from '../plugins/queue.ts'
import type { Release } from '../plugins/release.ts'
import type { Disposer } from '../scope.ts'
import { now, realClock } from '../time.ts'
import { cancellation, cannotWait, limitReached } from './faults.ts'
import { Parcel } from './parcel.ts'
import type { Offer } from './registry.ts'

export interface CallOptions {
  signal?: AbortSignal
  /** In place of the plugin's own, for this call. */
  limits?: Pick<LimitsInput, 'fuel' | 'memory' | 'timeout'>
  /** Facts about the request, which every plugin that serves it can read through `call.context`. */
  values?: Record<string, unknown>
  /** Values for `{{secret:NAME}}`, in place of the plugin's own. */
  secrets?: Record<string, string>
  onProgress?(value: unknown): void
  /** Whether a transient failure is tried again. By default it is, unless the capability has `effects: write`. */
  retry?: boolean
  /** Joins a trace that began elsewhere. */
  traceId?: string
}

export type CallKind = 'call' | 'event' | 'lifecycle'

const NO_OPTIONS: CallOptions = Object.freeze({})

/** One piece of work for a provider: a call to a capability, the delivery of an event, or a phase of the lifecycle. */
export class Call {
  readonly kind: CallKind
  /** The id as the caller wrote it, or the topic, or the phase. */
  readonly capability: string
  readonly options: CallOptions
  /** The work in the course of which this call was made. */
  readonly parent: Call | undefined
  readonly depth: number
  parcel: Parcel
  /** The plugin that made the call. The embedder's calls have none. */
  from: Release | undefined
  /** The plugin that is running it. */
  to: Release | undefined
  offer: Offer | undefined
  /** The event that is being delivered, or in whose course this call was made. */
  cause: Envelope | undefined
  /** Its caller cannot wait, so it must be answered at once or refused. */
  sync = false

  /** All the fuel that it burned, with that of the calls that it collected. */
  fuel = 0
  ownFuel = 0
  memory = 0
  limits: Limits | undefined
  /** By the monotonic clock, while it runs. */
  deadline = Infinity
  /** What the guest logged as `fatal`. */
  lastWords: string | undefined
  /** The id that a journal gave its latest entry into a guest, or 0. */
  recordedAs = 0

  /** The queue that it stands in, and the calls of which one must end before it goes on. They reveal deadlocks. */
  queue: Queue | undefined
  awaiting: Call[] | undefined
  /** It holds a plugin's only state, so no caller may cut it short. */
  shielded = false
  /** Why it must end now. */
  stopped: Fault | undefined

  #traceId: string | undefined
  #controller: AbortController | undefined
  #watchers: Set<(fault: Fault) => void> | undefined
  #disarm: Disposer | undefined
  #held: { holders: number; left: number } | undefined

  constructor(kind: CallKind, capability: string, parcel: Parcel, parent?: Call, options: CallOptions = NO_OPTIONS) {
    this.kind = kind
    this.capability = capability
    this.parcel = parcel
    this.options = options
    this.parent = parent
    this.depth = parent ? parent.depth + 1 : 0
    this.from = parent?.to
    this.cause = parent?.cause
  }

  get input(): unknown {
    return this.parcel.value
  }

  set input(value: unknown) {
    this.parcel = new Parcel(value)
  }

  get caller(): string {
    return this.from?.name ?? 'host'
  }

  get traceId(): string {
    this.#traceId ??= this.options.traceId ?? this.parent?.traceId ?? this.cause?.event.traceId ?? newId()
    return this.#traceId
  }

  get values(): Record<string, unknown> {
    return this.options.values ?? this.parent?.values ?? {}
  }

  get secrets(): Record<string, string> | undefined {
    return this.options.secrets ?? this.parent?.secrets
  }

  /** Aborts when the call is stopped. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController()
    if (this.stopped) this.#controller.abort(this.stopped)
    return this.#controller.signal
  }

  /** Whether the hooks of this plugin leave it alone. */
  escapes(hook: string): boolean {
    return this.from?.name === hook
  }

  /** Tells the caller how the work is going. The caller's own mistakes are no concern of the provider's. */
  progress(value: unknown): void {
    if (this.stopped || this.options.signal?.aborted) return
    attempt(
      () => this.options.onProgress?.(value),
      () => {},
      (error) => this.to?.plugin.kernel.warn('host', `An onProgress listener failed: ${Fault.from(error).message}`),
    )
  }

  /** Nobody wants the answer any more. */
  cancel(): void {
    if (!this.shielded) this.stop(cancellation(this))
  }

  stop(fault: Fault): void {
    if (this.stopped) return
    this.stopped = fault
    this.#controller?.abort(fault)
    for (const watcher of this.#watchers ?? []) watcher(fault)
  }

  /** Whether it may go on. Running code asks, since no timer fires while it runs. */
  live(time: number = now()): boolean {
    if (time > this.deadline) this.stop(limitReached('timeout', this))
    return !this.stopped
  }

  /** Tells `watcher` when the call is stopped. Only from here on does its deadline need a timer. */
  watch(watcher: (fault: Fault) => void): Disposer {
    this.#watchers ??= new Set()
    this.#watchers.add(watcher)
    if (this.stopped) watcher(this.stopped)
    else this.#arm()
    return (): unknown => this.#watchers?.delete(watcher)
  }

  /** Stops the clock of this call and of those that it is made for, while it waits for a person. */
  hold(): Disposer {
    const releaseParent = this.parent?.hold()
    const held = this.#held ?? { holders: 0, left: this.deadline - now() }
    held.holders++
    this.#held = held
    this.#dropDeadline()
    return (): void => {
      releaseParent?.()
      if (--held.holders > 0 || this.#held !== held) return
      this.#held = undefined
      this.deadline = now() + held.left
      if (this.#watchers?.size) this.#arm()
    }
  }

  /** Waits, but no longer than this call may. A wait that is cut short calls `abandon`. */
  race<T>(promise: Promise<T>, abandon?: () => void): Promise<T> {
    return new Promise((resolve, reject) => {
      const unwatch = this.watch((fault) => {
        reject(fault)
        abandon?.()
      })
      promise.then(resolve, reject).then(unwatch)
    })
  }

  /** Waits for the result of the calls in `awaiting`, and cancels them if it is stopped first. */
  await<T>(result: Promise<T>): Promise<T> {
    const { awaiting = [] } = this
    const cancel = (): void => {
      for (const call of awaiting) call.cancel()
    }
    if (!this.sync) return this.race(result, cancel)
    result.catch(() => {})
    cancel()
    throw cannotWait(this)
  }

  sleep(ms: number, clock = realClock): Promise<void> {
    let clear: Disposer
    const slept = new Promise<void>((resolve) => {
      clear = clock.after(ms, resolve)
    })
    return this.race(slept, () => clear())
  }

  /** It has left its instance. */
  leave(): void {
    this.shielded = false
    this.awaiting = undefined
    this.#held = undefined
    this.#dropDeadline()
  }

  #arm(): void {
    if (this.deadline === Infinity) return
    this.#disarm ??= realClock.after(Math.max(0, this.deadline - now()), () => this.live(Infinity))
  }

  #dropDeadline(): void {
    this.deadline = Infinity
    this.#disarm?.()
    this.#disarm = undefined
  }
}
