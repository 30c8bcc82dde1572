import { Fault } from '../../wire/fault.ts'
import { suggest } from '../../wire/nearest.ts'
import type { LoadOptions, Package } from '../driver.ts'
import type { Kernel } from '../kernel.ts'
import { checkName } from '../manifest.ts'
import { Plugin } from './plugin.ts'

/** The plugins of one host, by name and in the operator's order. */
export class Directory {
  readonly #kernel: Kernel
  readonly #byName = new Map<string, Plugin>()
  /** Names become folders, and some file systems ignore letter case. */
  readonly #folded = new Set<string>()
  /** By the name that they depend on, which may not be loaded. */
  readonly #dependents = new Map<string, Set<Plugin>>()
  #order = 0

  constructor(kernel: Kernel) {
    this.#kernel = kernel
  }

  [Symbol.iterator](): Iterator<Plugin> {
    return this.#byName.values()
  }

  get(name: string): Plugin | undefined {
    return this.#byName.get(name)
  }

  require(name: string): Plugin {
    const plugin = this.get(name)
    if (plugin) return plugin
    throw new Fault('not-found', `No plugin is named ${name.slice(0, 80)}.${suggest(name, this.#byName.keys())}`)
  }

  /** The place in line of whatever is added next. */
  nextOrder(): number {
    return this.#order++
  }

  /** Makes a plugin's capabilities known. None of its code runs. */
  register(source: Package, options: LoadOptions): Plugin {
    if (this.#kernel.closed) throw new Fault('unavailable', 'The host is closed.')
    const name = checkName(options.as ?? source.manifest.name)
    if (this.#folded.has(name.toLowerCase())) {
      const advice = 'Swap it, or load this one under another name with as.'
      throw new Fault('invalid-plugin', `A plugin named ${name} is already loaded. ${advice}`)
    }
    const plugin = new Plugin(this.#kernel, name, this.nextOrder(), source, options)
    plugin.release.publish()
    this.#byName.set(name, plugin)
    this.#folded.add(name.toLowerCase())
    this.index(plugin)
    this.#kernel.peers?.registered(plugin)
    plugin.inbox.open()
    plugin.announce('registered')
    return plugin
  }

  /** Notes what the plugin's current release depends on. */
  index(plugin: Plugin): void {
    for (const { name } of plugin.release.manifest.depends) {
      this.#dependents.set(name, (this.#dependents.get(name) ?? new Set()).add(plugin))
    }
  }

  unindex(plugin: Plugin): void {
    for (const { name } of plugin.release.manifest.depends) {
      const dependents = this.#dependents.get(name)
      if (dependents?.delete(plugin) && dependents.size === 0) this.#dependents.delete(name)
    }
  }

  dependentsOf({ name }: Plugin): Plugin[] {
    return [...(this.#dependents.get(name) ?? [])]
  }

  async unload(plugin: Plugin, { purge = false } = {}): Promise<void> {
    do await plugin.lifecycle.stop()
    while (plugin.accepting)
    if (plugin.state === 'unloaded') return purge ? this.#purgeAfterwards(plugin) : undefined
    plugin.state = 'unloaded'
    plugin.failure = undefined
    plugin.release.withdraw()
    try {
      // The name stays taken meanwhile, so that no successor's data is purged.
      if (purge) await this.#purge(plugin)
    } finally {
      this.unindex(plugin)
      this.#byName.delete(plugin.name)
      this.#folded.delete(plugin.name.toLowerCase())
      plugin.announce('unloaded')
    }
  }

  async #purge({ name }: Plugin): Promise<void> {
    for (const erase of this.#kernel.onPurge) await erase(name)
  }

  async #purgeAfterwards(plugin: Plugin): Promise<void> {
    const { name } = plugin
    if (this.get(name) === plugin) return
    if (this.#kernel.closed || this.#folded.has(name.toLowerCase())) {
      throw new Fault(
        'unavailable',
        `The data of ${name} was not purged: its name is in use again, or the host is closed.`,
      )
    }
    this.#folded.add(name.toLowerCase())
    await this.#purge(plugin).finally(() => this.#folded.delete(name.toLowerCase()))
  }
}
