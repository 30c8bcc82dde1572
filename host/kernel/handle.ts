import type { Awaitable } from '../wire/awaitable.ts'
import { Caller } from './calls/caller.ts'
import type { LoadOptions, Package } from './driver.ts'
import { Envelope } from './events/envelope.ts'
import type { Limits } from './limits.ts'
import type { Manifest } from './manifest.ts'
import type { Plugin, PluginState } from './plugins/plugin.ts'
import type { Config } from './plugins/release.ts'
import { type PluginStats, statsOf } from './plugins/stats.ts'
import { trustedPackage } from './trusted/instance.ts'
import type { TrustedPlugin } from './trusted/types.ts'

/** One loaded plugin, as its operator holds it. Calls through it reach this plugin's capabilities, granted or not. */
export class PluginHandle<Source = string | Uint8Array> extends Caller {
  readonly name: string
  readonly #plugin: Plugin

  constructor(plugin: Plugin) {
    super(plugin.kernel.path, (id) => `${plugin.name}/${plugin.release.package.aliases?.get(id) ?? id}`)
    this.name = plugin.name
    this.#plugin = plugin
  }

  get manifest(): Manifest {
    return this.#plugin.release.manifest
  }

  /** `plugin`, `component` or `extism`, once its binary has been read. */
  get kind(): string | undefined {
    return this.#plugin.release.driver?.kind
  }

  get state(): PluginState {
    return this.#plugin.state
  }

  get granted(): readonly string[] {
    return this.#plugin.release.grants.granted
  }

  get limits(): Readonly<Limits> {
    return this.#plugin.release.limits
  }

  get config(): Readonly<Config> {
    return this.#plugin.release.config
  }

  /** Starts it, and then the dependents that stopped with it. */
  start(): Promise<void> {
    return this.#plugin.lifecycle.start()
  }

  /** Stops its dependents, refuses new calls, and waits for those that it has accepted. */
  stop(): Promise<void> {
    return this.#plugin.lifecycle.stop()
  }

  /** Starts it afresh, while calls wait. It also ends a cool-down. */
  restart(): Promise<void> {
    return this.#plugin.lifecycle.restart()
  }

  /**
   * Replaces its configuration, and resolves to the new version. If the plugin rejects it, the old one stays.
   *
   * @example
   * await plugin.configure({ units: 'metric' })
   */
  async configure(config: unknown): Promise<number> {
    const version = await this.#plugin.lifecycle.configure(config)
    await this.#plugin.kernel.peers?.tell('changed', this.#plugin)
    return version
  }

  /**
   * Replaces its code, and loses no call and no saved state. If the new version fails, the old one stays.
   * It keeps its grants, each of its limits and its other options, but for those given here.
   *
   * @example
   * await plugin.swap('plugins/notes-2')
   */
  async swap(source: Source | TrustedPlugin<never>, options: Omit<LoadOptions, 'as' | 'lazy'> = {}): Promise<void> {
    const { kernel, release, lifecycle } = this.#plugin
    // A sandboxed plugin never becomes a trusted one, whatever it is given.
    const next: Package = release.trusted
      ? await trustedPackage(source as TrustedPlugin<never>, kernel.loader)
      : await kernel.loader.open(source as never, { ...release.options, ...options, as: this.name })
    const limits = options.limits && { limits: { ...release.options.limits, ...options.limits } }
    await lifecycle.swap(next, { ...options, ...limits })
    await kernel.peers?.tell('changed', this.#plugin)
  }

  /** Sends an event to this plugin and no other. */
  emit(topic: string, payload?: unknown): Awaitable<void> {
    return this.#plugin.kernel.bus.emit(new Envelope(topic, payload ?? null, 'host'), this.name)
  }

  /** Runs its health check now. */
  health(): Promise<boolean> {
    return this.#plugin.lifecycle.checkHealth()
  }

  stats(): PluginStats {
    return statsOf(this.#plugin)
  }

  /** Stops it and forgets it. What it has stored stays, unless `purge` is set. */
  async unload(options?: { purge?: boolean }): Promise<void> {
    const { kernel } = this.#plugin
    // The others stop first, so that none writes after the purge.
    if (kernel.peers) await kernel.peers.tell(options?.purge ? 'purged' : 'unloaded', this.#plugin)
    await kernel.plugins.unload(this.#plugin, options)
  }
}
