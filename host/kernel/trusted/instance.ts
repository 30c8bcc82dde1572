import { type Awaitable, after, attempt } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import type { Check } from '../../wire/schema.ts'
import type { Call } from '../calls/call.ts'
import type { Driver, Instance, Package } from '../driver.ts'
import type { Event } from '../events/envelope.ts'
import type { HookedCall } from '../events/hooks.ts'
import type { Loader } from '../kernel.ts'
import { isServiceId, manifestOf } from '../manifest.ts'
import { isId, matches } from '../pattern.ts'
import type { Release } from '../plugins/release.ts'
import { type Disposer, Scope } from '../scope.ts'
import { checkPattern, functionListener } from './listen.ts'
import { HandlerContext, TrustedOutlet } from './outlet.ts'
import type { Handler, PluginContext, ProvideOptions, TrustedPlugin } from './types.ts'

/** The embedder's object, in the form in which the kernel takes any plugin. */
export async function trustedPackage(definition: TrustedPlugin<never>, loader: Loader): Promise<Package> {
  const { config } = definition
  return {
    manifest: manifestOf(definition),
    checks: {},
    config: config === undefined ? undefined : await loader.compile(config, { defaults: true }),
    trusted: true,
    load(release): Driver {
      const inherited = new Scope()
      const instantiate = (): Instance => new TrustedInstance(definition, release, inherited)
      return { placement: 'trusted', prefersJson: false, instantiate }
    },
  }
}

class TrustedInstance implements Instance {
  readonly state = 'ready'
  readonly memory = 0
  readonly #definition: TrustedPlugin<never>
  readonly #release: Release
  readonly #handlers = new Map<string, Handler<never>>()
  /** Offers whose schemas are being compiled. The plugin has not started until they are. */
  readonly #compiling: Promise<void>[] = []
  readonly #claims = new Scope()
  /** The claims of the instances before. They stand until this one has started, so that calls wait and hooks veto. */
  readonly #inherited: Scope
  #isOver = false

  constructor(definition: TrustedPlugin<never>, release: Release, inherited: Scope) {
    this.#inherited = inherited
    this.#definition = definition
    this.#release = release
  }

  run(call: Call): Awaitable<unknown> {
    return attempt(
      () => {
        const result = call.kind === 'lifecycle' ? this.#phase(call) : this.#invoke(call)
        return isThenable(result) ? call.race(Promise.resolve(result)) : result
      },
      (output) => output ?? null,
      (error) => {
        throw Fault.from(error)
      },
    )
  }

  dispose(): void {
    this.#isOver = true
    this.#handlers.clear()
    this.#inherited.defer(() => this.#claims.dispose())
  }

  #claim(make: () => Disposer): Disposer {
    return this.#isOver ? (): void => {} : this.#claims.defer(this.#release.claims.defer(make()))
  }

  #invoke(call: Call): unknown {
    const handler = this.#handlers.get(call.offer?.capability.id ?? '')
    if (!handler) throw this.#release.plugin.kernel.registry.notFound(call)
    return handler(call.input as never, new HandlerContext(this.#release, call))
  }

  #phase({ capability, input }: Call): unknown {
    const phase = capability as 'init' | 'restore' | 'configure'
    if (capability !== 'start') return this.#definition[phase]?.(input as never)
    return after(this.#definition.start?.(this.#context()), async () => {
      await Promise.all(this.#compiling.splice(0))
      if (!this.#isOver) this.#inherited.dispose()
    })
  }

  #context(): PluginContext<never> {
    const release = this.#release
    const { plugin, scope, name } = release
    const { bus, hooks } = plugin.kernel
    const { call, emit, dispatch } = new TrustedOutlet(plugin.kernel, release)
    // For the length of a swap both versions are subscribed, and only the current one may hear.
    const isCurrent = (): boolean => plugin.release === release && plugin.accepting
    return {
      name,
      get config(): never {
        return release.config.value as never
      },
      call,
      emit,
      dispatch,
      defer: (undo): Disposer => scope.defer(undo),
      provide: (id, handler, options): Disposer => this.#claim(() => this.#provide(id, handler, options)),
      on(pattern, handler): Disposer {
        const listener = functionListener(bus, name, plugin.order, handler)
        const unsubscribe = bus.plugins.add(checkPattern(pattern), listener, isCurrent)
        plugin.listeners.set(listener, (topic) => isCurrent() && matches(pattern, topic))
        return scope.defer(() => {
          unsubscribe()
          plugin.listeners.delete(listener)
          listener.finish()
        })
      },
      hook: (pattern, { before, after }): Disposer => {
        const listener = functionListener(bus, name, plugin.order, ({ topic, payload }: Event<HookedCall>) => {
          if (this.#isOver) throw plugin.unavailable()
          return (topic === 'hook.before' ? before : after)?.(payload)
        })
        return this.#claim(() => hooks.add(checkPattern(pattern), listener, () => plugin.release === release))
      },
    }
  }

  #provide(id: string, handler: Handler<never>, options: ProvideOptions = {}): Disposer {
    const release = this.#release
    if (!isId(id) || isServiceId(id)) {
      const reason = isId(id) ? 'only the host provides its services' : 'that is not an id such as crm.lookup'
      throw new Fault('invalid-plugin', `${release.name} cannot provide ${id}: ${reason}.`)
    }
    const { kernel } = release.plugin
    const registration = new Scope()
    let wanted = true
    const [input, output] = [options.input, options.output].map((schema) =>
      schema === undefined ? undefined : kernel.loader.compile(schema),
    )
    const register = ([input, output]: (Check | undefined)[]): void => {
      if (!wanted || this.#isOver) return
      if (this.#handlers.has(id)) throw new Fault('invalid-plugin', `${release.name} provides ${id} twice.`)
      registration.defer(release.offer({ ...options, id, effects: options.effects ?? 'write' }, { input, output }))
      registration.defer(() => this.#handlers.delete(id))
      this.#handlers.set(id, handler)
    }
    if (input instanceof Promise || output instanceof Promise) {
      const compiled = Promise.all([input, output]).then(register)
      compiled.catch((error) => kernel.warn(release.name, Fault.from(error).message))
      this.#compiling.push(compiled)
    } else register([input, output])
    return (): void => {
      wanted = false
      registration.dispose()
    }
  }
}

/** Query builders and other realms have promises of their own. */
function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === 'function'
}
