import { type Awaitable, after, attempt } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import type { Side } from '../../wire/problem.ts'
import { refusal } from '../../wire/schema.ts'
import type { Hooks } from '../events/hooks.ts'
import type { Disposer } from '../scope.ts'
import type { Call } from './call.ts'
import { cancellation, cannotWait } from './faults.ts'
import type { Offer, Registry } from './registry.ts'
import { withRetry } from './retry.ts'

export type Next = (call: Call) => Awaitable<unknown>

/** Goes on with `next(call)`, or answers in its place. It may return a promise only if `call.sync` is false. */
export type Middleware = (call: Call, next: Next) => Awaitable<unknown>

/**
 * Where middleware stands: `observe` is around everything, `approve` sees the final input once all checks have passed,
 * and `provide` is around each try of the provider.
 */
export type Stage = 'observe' | 'approve' | 'provide'

/** Deep enough for real layering. Each level holds an instance and its stack. */
const MAX_CALL_DEPTH = 16

/** The one way from a caller to a provider. */
export class Path {
  readonly #registry: Registry
  readonly #hooks: Hooks
  readonly #middleware: Record<Stage, Middleware[]> = { observe: [], approve: [], provide: [] }
  #observe!: Next
  #approve!: Next

  constructor(registry: Registry, hooks: Hooks) {
    this.#registry = registry
    this.#hooks = hooks
    this.#compose()
  }

  intercept(stage: Stage, middleware: Middleware): Disposer {
    this.#middleware[stage].push(middleware)
    this.#compose()
    return (): void => {
      this.#middleware[stage] = this.#middleware[stage].filter((other) => other !== middleware)
      this.#compose()
    }
  }

  /** The output, or a promise of it unless `call.sync`. Whatever goes wrong is a Fault. */
  send(call: Call): Awaitable<unknown> {
    return attempt(
      () => this.#begin(call),
      (output) => {
        call.offer?.counter?.ended()
        call.awaiting = undefined
        return output
      },
      (error) => {
        const fault = Fault.from(error)
        fault.traceId ??= call.traceId
        call.offer?.counter?.ended(fault)
        call.awaiting = undefined
        throw fault
      },
    )
  }

  #begin(call: Call): Awaitable<unknown> {
    const { signal } = call.options
    if (signal?.aborted) throw cancellation(call)
    const output = this.#observe(call)
    if (!(output instanceof Promise)) return output
    if (!call.sync) return signal ? untilAborted(output, call, signal) : output
    output.catch(() => {})
    call.cancel()
    throw cannotWait(call)
  }

  #route(call: Call): Awaitable<unknown> {
    const offer = this.#registry.find(call.capability)
    if (!offer || (offer.needs && !call.from)) throw this.#registry.notFound(call)
    call.offer = offer
    if (offer.needs) return this.#admit(call)

    call.from?.require(`use:${call.capability}`, call)
    checkDepth(call)
    const output = this.#hooks.isEmpty ? this.#admit(call) : this.#hooks.around(call, () => this.#admit(call))
    return offer.output ? after(output, (value) => checked(call.offer as Offer, 'output', value)) : output
  }

  #admit(call: Call): Awaitable<unknown> {
    const offer = call.offer as Offer
    const input = checked(offer, 'input', call.input)
    if (offer.needs) for (const need of offer.needs(input, call)) call.from?.require(need, call)
    return this.#approve(call)
  }

  #compose(): void {
    const around = (stage: Stage, last: Next): Next =>
      this.#middleware[stage].reduceRight<Next>((next, middleware) => (call) => middleware(call, next), last)
    const provide = around('provide', (call) => {
      if (call.stopped) throw call.stopped
      return (call.offer as Offer).run(call)
    })
    this.#approve = around('approve', (call) => withRetry(call, provide))
    this.#observe = around('observe', (call) => this.#route(call))
  }
}

export function checked(offer: Offer, side: Side, value: unknown): unknown {
  const problems = offer[side]?.(value)
  if (problems) throw refusal(offer.capability.id, side, problems)
  return value
}

export function checkDepth({ depth, capability }: Call): void {
  if (depth < MAX_CALL_DEPTH) return
  throw new Fault('too-large', `Calls may nest ${MAX_CALL_DEPTH} deep, and ${capability} would be deeper.`)
}

/** The caller is answered at once, whether or not the provider can be stopped. */
function untilAborted(output: Promise<unknown>, call: Call, signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const abort = (): void => {
      call.cancel()
      reject(cancellation(call))
    }
    signal.addEventListener('abort', abort)
    output.then(resolve, reject).then(() => signal.removeEventListener('abort', abort))
    if (signal.aborted) abort()
  })
}
