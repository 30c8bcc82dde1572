import compare from 'semver/functions/compare.js'
import type { Package } from '../kernel/driver.ts'
import { launch } from '../kernel/host.ts'
import { parseLimits } from '../kernel/limits.ts'
import type { Change } from '../kernel/peers.ts'
import type { Plugin } from '../kernel/plugins/plugin.ts'
import type { Release } from '../kernel/plugins/release.ts'
import { sha256 } from '../platform/cache.ts'
import { pack } from '../platform/packed.ts'
import type { Binary } from '../platform/source.ts'
import { Fault } from '../wire/fault.ts'
import type { Blobs } from './blobs.ts'
import type { Catalog, Deployment } from './catalog.ts'
import type { Duties } from './duties.ts'
import { isOutage, type Link } from './link.ts'
import { bytesOf } from './messages.ts'
import { Turns } from './turns.ts'

/** Grants of what a node has of its own. No node takes on such a plugin unless it loads that itself. */
const OF_ITS_NODE = /^(fs|env|secret):/

/** How many of a plugin's earlier binaries are known for what they are when a node starts with one. */
const MAX_REPLACED = 32

const needsItsNode = (grants: readonly string[]): boolean => grants.some((words) => OF_ITS_NODE.test(words))
const digest = (value: unknown): string => sha256(bytesOf(value))
const packed = (source: Package): Uint8Array =>
  pack((source as Package & { binary: Binary }).binary.read(), source.manifest)

interface Parts {
  link: Link
  catalog: Catalog
  binaries: Blobs
  duties: Duties
}

/** Keeps this node's plugins and the cluster's the same: it publishes what is done here, and follows the rest. */
export class Rollout {
  adopts = false
  readonly #parts: Parts
  readonly #turns = new Turns()
  /** The revision that each plugin here was last brought to, whether or not that worked. */
  readonly #followed = new Map<Plugin, number>()
  /** Likewise, for those that could not be adopted. */
  readonly #refused = new Map<string, number>()
  /** Those that came from the cluster, and have been given nothing of this node's. */
  readonly #adopted = new WeakSet<Plugin>()
  readonly #hashes = new WeakMap<Package, string>()

  constructor(parts: Parts) {
    this.#parts = parts
  }

  /** The names of the plugins that this node has loaded itself. */
  loaded(): string[] {
    return [...this.#parts.link.kernel.plugins].flatMap((plugin) => (this.#adopted.has(plugin) ? [] : plugin.name))
  }

  /** Whether the cluster has changed by it. */
  tell(change: Change, plugin: Plugin): Promise<boolean> {
    const { catalog, duties } = this.#parts
    return this.#turns.take(async () => {
      if (change === 'loaded') return this.#load(plugin)
      if (!this.#followed.has(plugin)) return false
      if (change === 'changed') {
        if (needsItsNode(plugin.release.grants.granted)) this.#adopted.delete(plugin)
        duties.review(plugin)
        await this.#publish(plugin, catalog.plugins.get(plugin.name)?.loaded)
      } else {
        await catalog.publish(plugin.name, undefined)
        this.#followed.delete(plugin)
      }
      return true
    })
  }

  /** Does here what the catalog says. A plugin that cannot be changed stays as it is. */
  follow(): Promise<void> {
    const { catalog, link } = this.#parts
    return this.#turns.share(async () => {
      for (const [plugin, revision] of this.#followed) {
        const deployment = catalog.plugins.get(plugin.name)
        if (link.kernel.closed) return
        const isAstray = deployment && this.#adopted.has(plugin) && needsItsNode(deployment.options.grant)
        if (!deployment || isAstray || plugin.state === 'unloaded') {
          this.#followed.delete(plugin)
          await link.kernel.plugins.unload(plugin)
        } else if (deployment.revision > revision) await this.#bringTo(plugin, deployment)
      }
      if (this.adopts) await this.#adopt()
    })
  }

  /** Files that the cluster has already been given are no news, so a restart undoes no swap and no configuration. */
  async #load(plugin: Plugin): Promise<boolean> {
    const { catalog, duties } = this.#parts
    await catalog.refresh()
    const known = catalog.plugins.get(plugin.name)
    const isNews = !known || plugin.release.trusted || this.#supersedes(plugin, known)
    if (known && !isNews) await this.#bringTo(plugin, known)
    // An upgrade has to start here before the others are told of it.
    else if (known && !plugin.elsewhere) await plugin.lifecycle.start()
    await duties.enlist(plugin)
    if (isNews) await this.#publish(plugin)
    return isNews
  }

  #supersedes({ name, release, kernel }: Plugin, known: Deployment): boolean {
    const essence = this.#essence(release)
    if (known.loaded === digest(essence)) return false
    const { version } = release.manifest
    const order = compare(version, known.version)
    const isOlder = order < 0 || (order === 0 && known.replaced.includes(essence.hash as string))
    const words = isOlder
      ? `Its files here (${version}) are older than the cluster's (${known.version}), so it runs with the cluster's code, ` +
        `grants and settings.\nTo go back to these files, swap to them, as POST /plugins/${name}/reload does.`
      : `Its files or settings here (${version}) differ from the cluster's (${known.version}), and replace them on every node.`
    kernel.warn(name, words)
    return !isOlder
  }

  async #publish(plugin: Plugin, loaded?: string, refusal?: string): Promise<void> {
    const { catalog, binaries, link } = this.#parts
    const { release } = plugin
    const { version, instances, listens, hooks } = release.manifest
    const essence = this.#essence(release)
    if (essence.hash) await binaries.put(essence.hash, packed(release.package))
    const known = catalog.plugins.get(plugin.name)
    const earlier = [...(known?.replaced ?? []), ...(known?.hash ? [known.hash] : [])]
    const offers = [...release.offers.values()]
    const deployment: Deployment = {
      ...{ ...essence, version, instances, listens, hooks },
      replaced: earlier.filter((hash) => hash !== essence.hash).slice(-MAX_REPLACED),
      order: known?.order ?? catalog.revision,
      loaded: loaded ?? digest(essence),
      ...(refusal && { refusal }),
      timeout: release.limits.timeout,
      capabilities: offers.map(({ capability }) => JSON.parse(JSON.stringify(capability))),
      claims: [...release.offers].flatMap(([id, offer]) => (link.kernel.registry.find(id) === offer ? id : [])),
    }
    this.#followed.set(plugin, await catalog.publish(plugin.name, deployment))
  }

  /** What must be the same on every node. A trusted plugin is its embedder's code, and so is its configuration. */
  #essence({ package: source, options, grants, trusted }: Release): Pick<Deployment, 'hash' | 'options'> {
    if (!trusted && !this.#hashes.has(source)) this.#hashes.set(source, sha256(packed(source)))
    return {
      hash: this.#hashes.get(source) ?? null,
      options: {
        grant: [...grants.granted],
        limits: parseLimits(options.limits),
        config: trusted ? {} : (options.config ?? {}),
        durable: options.durable ?? false,
      },
    }
  }

  async #bringTo(
    plugin: Plugin,
    { hash, options, revision, loaded }: Deployment & { revision: number },
  ): Promise<void> {
    const { link, duties } = this.#parts
    const { release, lifecycle } = plugin
    this.#followed.set(plugin, revision)
    if (!hash || release.trusted) return
    try {
      const own = this.#essence(release)
      if (hash !== own.hash || digest({ ...options, config: null }) !== digest({ ...own.options, config: null })) {
        const source = hash === own.hash ? release.package : await this.#fetch(plugin.name, hash, release.package.path)
        await lifecycle.swap(source, options)
      } else if (digest(options.config) !== digest(own.options.config)) await lifecycle.configure(options.config)
      if (plugin.state === 'failed') await lifecycle.start()
    } catch (error) {
      link.warn("It could not follow the cluster's change, and stays as it was", error, plugin.name)
      if (isOutage(error)) this.#followed.set(plugin, revision - 1)
      // Only the node that runs a `single` plugin can try a change, so its refusal is the cluster's.
      else if (duties.holds(plugin)) await this.#publish(plugin, loaded, Fault.from(error).message)
    }
    duties.review(plugin)
  }

  /** All are registered before any starts, since they may depend on each other. */
  async #adopt(): Promise<void> {
    const { catalog, link, duties } = this.#parts
    const { plugins } = link.kernel
    const added: Plugin[] = []
    for (const [name, { hash, options, revision }] of catalog.inOrder()) {
      if (!hash || plugins.get(name) || this.#refused.get(name) === revision || link.kernel.closed) continue
      if (needsItsNode(options.grant)) continue
      try {
        const plugin = plugins.register(await this.#fetch(name, hash), { ...options, as: name, lazy: true })
        this.#followed.set(plugin, revision)
        this.#adopted.add(plugin)
        added.push(plugin)
      } catch (error) {
        if (!isOutage(error)) this.#refused.set(name, revision)
        link.warn('It could not be loaded from the cluster', error, name)
      }
    }
    for (const plugin of added) {
      const warn = (error: unknown): void => link.warn('It failed to start', error, plugin.name)
      await launch(plugin).catch(warn)
      await duties.enlist(plugin).catch(warn)
    }
  }

  async #fetch(name: string, hash: string, path?: string): Promise<Package> {
    const { link, binaries } = this.#parts
    const source = { ...(await link.kernel.loader.open((await binaries.get(hash)) as never, { as: name, hash })), path }
    this.#hashes.set(source, hash)
    return source
  }
}
