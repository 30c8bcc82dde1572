import type { Awaitable } from '../wire/awaitable.ts'
import { Fault } from '../wire/fault.ts'
import { Caller } from './calls/caller.ts'
import type { Middleware, Stage } from './calls/path.ts'
import type { Listing } from './calls/registry.ts'
import type { Context } from './context.ts'
import type { LoadOptions, Package } from './driver.ts'
import type { Reply } from './events/bus.ts'
import type { Event } from './events/envelope.ts'
import { PluginHandle } from './handle.ts'
import type { Kernel, UsageEntry } from './kernel.ts'
import { checkDependencies } from './plugins/dependencies.ts'
import { hintAtSilence } from './plugins/hints.ts'
import type { Plugin } from './plugins/plugin.ts'
import { type PluginStats, statsOf } from './plugins/stats.ts'
import type { Disposer } from './scope.ts'
import { trustedPackage } from './trusted/instance.ts'
import { checkPattern, functionListener } from './trusted/listen.ts'
import { TrustedOutlet } from './trusted/outlet.ts'
import type { TrustedPlugin } from './trusted/types.ts'

export interface LoadEntry<Source> extends LoadOptions {
  path: Source
}

export interface Loaded<Source> {
  plugins: PluginHandle<Source>[]
  /** The name is there if the operator or a readable manifest gave one. */
  failures: { path: Source; name: string | undefined; fault: Fault }[]
}

/** Runs plugins. `Source` is what `load` takes in this runtime. */
export class Host<Source = string | Uint8Array> extends Caller {
  /** Where the journal, the servers and the agent join in. It is not a stable interface. */
  readonly kernel: Kernel
  readonly context: Context
  readonly #outlet: TrustedOutlet
  readonly #handles = new WeakMap<Plugin, PluginHandle<Source>>()

  constructor(kernel: Kernel) {
    super(kernel.path)
    this.kernel = kernel
    this.context = kernel.context
    this.#outlet = new TrustedOutlet(kernel)
  }

  /**
   * Loads and starts a sandboxed plugin. If that fails, nothing of it stays.
   *
   * @example
   * const plugin = await host.load('plugins/weather', { grant: ['net:api.example.com'], limits: { timeout: '5s' } })
   */
  async load(source: Source, options: LoadOptions = {}): Promise<PluginHandle<Source>> {
    return this.#add(await this.kernel.loader.open(source as never, options), options)
  }

  /**
   * Loads plugins that may depend on each other. One that fails takes only its dependents with it. Those that neither
   * listen nor hook stay unloaded until their first call, unless `lazy` is false.
   *
   * @example
   * const { plugins, failures } = await host.loadAll([{ path: 'plugins/notes' }, { path: 'plugins/audit' }])
   */
  async loadAll(entries: LoadEntry<Source>[]): Promise<Loaded<Source>> {
    const { kernel } = this
    const failures: Loaded<Source>['failures'] = []
    const registered = new Map<Plugin, Source>()
    for (const { path, ...options } of entries) {
      let name = options.as
      try {
        const source = await kernel.loader.open(path as never, options)
        name ??= source.manifest.name
        registered.set(kernel.plugins.register(source, { ...options, lazy: options.lazy ?? true }), path)
      } catch (error) {
        failures.push({ path, name, fault: Fault.from(error, 'invalid-plugin') })
      }
    }
    for (const plugin of registered.keys()) await launch(plugin).catch(() => {})
    for (const plugin of kernel.peers ? registered.keys() : []) {
      if (!plugin.failure)
        await kernel.peers?.tell('loaded', plugin).catch((error) => plugin.lifecycle.fail(error, false))
    }
    const plugins = [...registered.keys()].filter((plugin) => !plugin.failure)
    for (const [{ name, failure }, path] of registered) if (failure) failures.push({ path, name, fault: failure })
    hintAtSilence(kernel, plugins)
    return { plugins: plugins.map((plugin) => this.#handleOf(plugin)), failures }
  }

  /** Adds your own code as a plugin. See {@link TrustedPlugin}. */
  async use<Config>(
    definition: TrustedPlugin<Config>,
    options: Pick<LoadOptions, 'as' | 'config' | 'limits' | 'local'> = {},
  ): Promise<PluginHandle<Source>> {
    return this.#add(await trustedPackage(definition, this.kernel.loader), options)
  }

  plugin(name: string): PluginHandle<Source> {
    return this.#handleOf(this.kernel.plugins.require(name))
  }

  plugins(): PluginHandle<Source>[] {
    return [...this.kernel.plugins].map((plugin) => this.#handleOf(plugin))
  }

  /** What the plugins offer, with schemas. */
  capabilities(): Listing[] {
    return this.kernel.registry.list()
  }

  describe(id: string): Listing {
    const { registry } = this.kernel
    const offer = registry.find(id)
    if (offer?.listing) return { ...offer.listing, id }
    if (!offer?.plugin) throw registry.notFound({ capability: id, from: undefined })
    return { ...offer.capability, id, plugin: offer.plugin.name, sandboxed: !offer.plugin.release.trusted }
  }

  /**
   * Hears every event that matches, in order.
   *
   * @example
   * const off = host.on('task.*', ({ topic, payload, source }) => console.log(topic, payload, source))
   */
  on<Payload = unknown>(pattern: string, handler: (event: Event<Payload>) => unknown): Disposer {
    const { bus, plugins } = this.kernel
    const listener = functionListener(bus, 'host', plugins.nextOrder(), handler)
    const unsubscribe = bus.observers.add(checkPattern(pattern), listener)
    return (): void => {
      unsubscribe()
      listener.discard()
    }
  }

  /**
   * Queues an event, and returns at once. With `to`, that plugin is the only one to get it. In a cluster with durable
   * listeners, it gives a promise that the event is stored.
   */
  emit(topic: string, payload?: unknown, options?: { to?: string }): Awaitable<void> {
    return this.#outlet.emit(topic, payload, options?.to)
  }

  /** Runs the listeners in order, and resolves to their replies. */
  dispatch(topic: string, payload?: unknown, options?: { to?: string }): Promise<Reply[]> {
    return this.#outlet.dispatch(topic, payload, options?.to)
  }

  /** Resolves when every event so far has been delivered, with those that it caused. */
  settled(): Promise<void> {
    return this.kernel.bus.settled()
  }

  /** Hears of every entry into a guest as it ends, with none dropped. */
  onUsage(listener: (entry: UsageEntry) => void): Disposer {
    const own = (entry: UsageEntry): void => listener(entry)
    this.kernel.usageListeners.add(own)
    return (): boolean => this.kernel.usageListeners.delete(own)
  }

  /**
   * Puts middleware on the path of every call, to plugins and services alike.
   *
   * @example
   * host.intercept('approve', (call, next) => (call.capability === 'fs.write' ? ask(call).then(() => next(call)) : next(call)))
   */
  intercept(stage: Stage, middleware: Middleware): Disposer {
    return this.kernel.path.intercept(stage, middleware)
  }

  stats(): PluginStats[] {
    return [...this.kernel.plugins].map(statsOf)
  }

  /** Delivers the last events, stops every plugin and lets go of threads and files. */
  close(): Promise<void> {
    return this.kernel.close()
  }

  async #add(source: Package, options: LoadOptions): Promise<PluginHandle<Source>> {
    const plugin = this.kernel.plugins.register(source, options)
    try {
      await launch(plugin)
      await this.kernel.peers?.tell('loaded', plugin)
    } catch (error) {
      await this.kernel.plugins.unload(plugin)
      throw error
    }
    hintAtSilence(this.kernel, [plugin])
    return this.#handleOf(plugin)
  }

  #handleOf(plugin: Plugin): PluginHandle<Source> {
    const handle = this.#handles.get(plugin) ?? new PluginHandle<Source>(plugin)
    this.#handles.set(plugin, handle)
    return handle
  }
}

/** Starts a registered plugin, or leaves that to its first call if nothing else can reach it. */
export async function launch({ release, lifecycle, failure }: Plugin): Promise<void> {
  const { options, manifest } = release
  if (failure) return
  const waits = options.lazy && options.placement !== 'sync' && manifest.listens.length + manifest.hooks.length === 0
  if (!waits) return lifecycle.start()
  await checkDependencies(release).catch((error) => Promise.reject(lifecycle.fail(error, true)))
  await lifecycle.resumeDependents()
}
