import type { Call } from '../kernel/calls/call.ts'
import type { Middleware } from '../kernel/calls/path.ts'
import { launch } from '../kernel/host.ts'
import type { Plugin } from '../kernel/plugins/plugin.ts'
import type { Release } from '../kernel/plugins/release.ts'
import { Scope } from '../kernel/scope.ts'
import type { Awaitable } from '../wire/awaitable.ts'
import type { Catalog } from './catalog.ts'
import type { DurableEvents } from './durable.ts'
import { leaseLost } from './faults.ts'
import type { Incoming } from './incoming.ts'
import type { Link } from './link.ts'
import type { Outgoing } from './outgoing.ts'
import type { Presence } from './presence.ts'

export const isLocal = ({ release }: Plugin): boolean => release.options.local ?? release.trusted

export const needsLease = (plugin: Plugin): boolean =>
  plugin.release.manifest.instances === 'single' && !plugin.release.trusted && !isLocal(plugin)

interface Parts {
  link: Link
  catalog: Catalog
  presence: Presence
  outgoing: Outgoing
  incoming: Incoming
  durable: DurableEvents
}

/** What this node does for the cluster: the leases that it holds, and the plugins whose calls and events it takes. */
export class Duties {
  readonly #parts: Parts
  readonly #enlisted = new Set<Plugin>()
  readonly #held = new Set<Plugin>()
  readonly #claims = new Map<Plugin, Promise<void>>()
  readonly #posts = new Map<Plugin, { calls: Scope; events: Scope; release?: Release }>()
  #leaving = false

  constructor(parts: Parts) {
    this.#parts = parts
    parts.presence.onLapse = (): void => {
      for (const plugin of this.#held) {
        parts.link.warn('Its lease could not be renewed, so it has stopped here.', undefined, plugin.name)
        this.#standBy(plugin)
      }
    }
  }

  holds(plugin: Plugin): boolean {
    return !!this.#parts.presence.term && this.#held.has(plugin)
  }

  /** A process that was held up may not know yet that its leases are gone. It finds out before any call goes on. */
  readonly fence: Middleware = (call, next): Awaitable<unknown> => {
    const caller = call.from?.plugin
    if (!this.#parts.presence.term && caller?.elsewhere) throw leaseLost(caller.name)
    return next(call)
  }

  /** Sends a `single` plugin's work to the node that holds its lease, which may turn out to be this one. */
  wayTo(plugin: Plugin): (call: Call) => Promise<unknown> {
    const takeOver = async (): Promise<Plugin['submit'] | undefined> => {
      await this.#claim(plugin)
      return plugin.elsewhere ? undefined : plugin.submit
    }
    return (call): Promise<unknown> =>
      this.#parts.outgoing.send(call, {
        name: plugin.name,
        timeout: plugin.release.limits.timeout,
        single: true,
        takeOver,
      })
  }

  /** Takes on a plugin. If it falls to this node to run it, a failure to start is the caller's to hear. */
  async enlist(plugin: Plugin): Promise<void> {
    if (plugin.elsewhere) await this.#claim(plugin)
    if (this.#held.has(plugin)) await launch(plugin)
    this.#enlisted.add(plugin)
    this.review(plugin)
  }

  /** Brings the duties for a plugin into line with its state and its release. */
  review(plugin: Plugin): void {
    const isSingle = needsLease(plugin)
    if (plugin.state === 'unloaded') this.#enlisted.delete(plugin)
    if (plugin.state === 'unloaded' || !isSingle) this.#release(plugin)
    else if (!plugin.elsewhere && !this.#held.has(plugin) && this.#enlisted.has(plugin)) this.#standBy(plugin)

    const { incoming, durable } = this.#parts
    // A `single` plugin that is stopped says so to its callers. For any other, there may be a node where it is not.
    const runs = (): boolean => (needsLease(plugin) ? this.holds(plugin) : plugin.accepting)
    const post = this.#posts.get(plugin) ?? { calls: new Scope(), events: new Scope() }
    if (this.#leaving || !this.#enlisted.has(plugin) || !runs()) {
      post.calls.dispose()
      post.events.dispose()
      this.#posts.delete(plugin)
      return
    }
    if (!this.#posts.has(plugin)) post.calls.defer(incoming.serve(plugin, runs))
    this.#posts.set(plugin, post)
    const listening = plugin.accepting && plugin.release.options.durable ? plugin.release : undefined
    if (post.release === listening) return
    post.release = listening
    post.events.dispose()
    if (listening) post.events.defer(durable.consume(plugin, () => runs() && plugin.accepting))
  }

  /** Starts the `single` plugins whose nodes have gone. */
  async takeOrphans(): Promise<void> {
    const { presence, catalog } = this.#parts
    const waiting = [...this.#enlisted].filter((plugin) => plugin.elsewhere && plugin.accepting)
    const terms = new Set(waiting.length ? await presence.terms() : [])
    for (const plugin of waiting) {
      const holder = catalog.holders.get(plugin.name) ?? ''
      if (!terms.has(holder) || holder === presence.term) await this.#claim(plugin)
    }
  }

  /** Takes no more work. The leases stay until their plugins have stopped. */
  leave(): void {
    this.#leaving = true
    for (const plugin of this.#enlisted) this.review(plugin)
  }

  #claim(plugin: Plugin): Promise<void> {
    const claim = this.#claims.get(plugin) ?? this.#tryLease(plugin).finally(() => this.#claims.delete(plugin))
    this.#claims.set(plugin, claim)
    return claim
  }

  async #tryLease(plugin: Plugin): Promise<void> {
    const { presence, catalog, link } = this.#parts
    const { term } = presence
    if (!term || this.#leaving || !plugin.elsewhere) return
    const isFree = async (holder: string): Promise<boolean> => holder === term || !(await presence.lasts(holder))
    if (!(await catalog.assign(plugin.name, term, isFree)) || presence.term !== term) return
    this.#held.add(plugin)
    plugin.elsewhere = undefined
    this.review(plugin)
    if (this.#enlisted.has(plugin)) launch(plugin).catch((error) => link.warn('It failed to start', error, plugin.name))
  }

  #standBy(plugin: Plugin): void {
    this.#held.delete(plugin)
    void plugin.lifecycle.standBy(this.wayTo(plugin), () => leaseLost(plugin.name))
    this.review(plugin)
  }

  #release(plugin: Plugin): void {
    const { presence, catalog, link } = this.#parts
    const { term } = presence
    plugin.elsewhere = undefined
    if (!this.#held.delete(plugin) || this.#leaving) return
    // A plugin that is loaded here under the same name may have taken the lease meanwhile.
    const freed = catalog.assign(
      plugin.name,
      undefined,
      async (holder) => holder === term && !this.#holdsName(plugin.name),
    )
    freed.catch((error) => link.warn('Its lease could not be given back', error, plugin.name))
  }

  #holdsName(name: string): boolean {
    const successor = this.#parts.link.kernel.plugins.get(name)
    return !!successor && (this.#held.has(successor) || this.#claims.has(successor))
  }
}
