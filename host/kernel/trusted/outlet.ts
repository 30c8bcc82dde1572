import type { Awaitable } from '../../wire/awaitable.ts'
import type { Call } from '../calls/call.ts'
import type { Reply } from '../events/bus.ts'
import { Envelope } from '../events/envelope.ts'
import type { Kernel } from '../kernel.ts'
import type { Release } from '../plugins/release.ts'
import type { CallContext, Outlet } from './types.ts'

/** The calls and events of the embedder's own code: as a trusted plugin or as the host, and perhaps for a call. */
export class TrustedOutlet implements Outlet {
  readonly #kernel: Kernel
  readonly #from: Release | undefined
  readonly #parent: Call | undefined

  constructor(kernel: Kernel, from?: Release, parent?: Call) {
    this.#kernel = kernel
    this.#from = from
    this.#parent = parent
  }

  // Each is made when asked for and bound, so that a handler can take it from its context by destructuring.
  get call(): Outlet['call'] {
    return (id, input, options): Promise<never> => {
      const call = this.#kernel.callFrom(this.#from, id, input, options, this.#parent)
      return this.#collect(call, () => this.#kernel.path.send(call)) as Promise<never>
    }
  }

  get emit(): (topic: string, payload?: unknown, to?: string) => Awaitable<void> {
    return (topic, payload, to): Awaitable<void> => this.#kernel.bus.emit(this.#envelope(topic, payload), to)
  }

  get dispatch(): (topic: string, payload?: unknown, to?: string) => Promise<Reply[]> {
    return (topic, payload, to): Promise<Reply[]> => {
      const call = this.#kernel.callFrom(this.#from, topic, payload, undefined, this.#parent)
      return this.#collect(call, () => this.#kernel.bus.dispatch(this.#envelope(topic, payload), call, to))
    }
  }

  #envelope(topic: string, payload: unknown): Envelope {
    const cause = this.#kernel.bus.delivering
    return new Envelope(topic, payload ?? null, this.#from?.name ?? 'host', this.#parent ?? (cause && { cause }))
  }

  async #collect<T>(call: Call, send: () => Awaitable<T>): Promise<T> {
    const parent = this.#parent
    call.cause ??= this.#kernel.bus.delivering
    if (!parent) return send()
    try {
      const result = send()
      return result instanceof Promise ? await parent.race(result, () => call.cancel()) : result
    } finally {
      parent.fuel += call.fuel
    }
  }
}

/** The second argument of a trusted plugin's handler. */
export class HandlerContext extends TrustedOutlet implements CallContext {
  readonly #call: Call

  constructor(release: Release, call: Call) {
    super(release.plugin.kernel, release, call)
    this.#call = call
  }

  get caller(): string {
    return this.#call.caller
  }

  get values(): Record<string, unknown> {
    return this.#call.values
  }

  get traceId(): string {
    return this.#call.traceId
  }

  get signal(): AbortSignal {
    return this.#call.signal
  }

  get progress(): CallContext['progress'] {
    return (value): void => this.#call.progress(value)
  }
}
