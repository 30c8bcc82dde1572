import { Call } from '../kernel/calls/call.ts'
import type { Listing, Offer } from '../kernel/calls/registry.ts'
import type { Envelope } from '../kernel/events/envelope.ts'
import { Listener } from '../kernel/events/listener.ts'
import { Grants } from '../kernel/grants.ts'
import type { Kernel } from '../kernel/kernel.ts'
import { isServiceId, type Manifest } from '../kernel/manifest.ts'
import { Scope } from '../kernel/scope.ts'
import type { Catalog, Deployment } from './catalog.ts'
import { nowhere } from './faults.ts'
import type { Outgoing } from './outgoing.ts'

interface StandIn {
  scope: Scope
  listener: Listener
  listings: Listing[]
}

/** For each of the cluster's plugins that this node does not have: offers, a listener and hooks that lead to it. */
export class StandIns {
  readonly #kernel: Kernel
  readonly #catalog: Catalog
  readonly #outgoing: Outgoing
  readonly #byName = new Map<string, StandIn>()
  readonly #offers = new Map<string, Offer>()
  readonly #durable = new Map<string, Grants>()

  constructor(kernel: Kernel, catalog: Catalog, outgoing: Outgoing) {
    this.#kernel = kernel
    this.#catalog = catalog
    this.#outgoing = outgoing
  }

  find(id: string): Offer | undefined {
    return this.#offers.get(id)
  }

  list(): Listing[] {
    return [...this.#byName.values()].flatMap(({ listings }) => listings)
  }

  listenerOf(name: string): Listener | undefined {
    return this.#byName.get(name)?.listener
  }

  /** The durable plugins that an event is for, whether or not this node has them, or has them running. */
  durableFor(topic: string, to: string | undefined): string[] {
    if (topic.startsWith('timer.')) return []
    if (to !== undefined) return this.#durable.has(to) ? [to] : []
    return [...this.#durable].flatMap(([name, grants]) => (grants.allows(`listen:${topic}`) ? name : []))
  }

  /** The cluster's plugin of this name has changed, or this node's has. */
  review(name: string): void {
    const old = this.#byName.get(name)
    old?.scope.dispose()
    this.#byName.delete(name)
    const deployment = this.#catalog.plugins.get(name)
    if (deployment?.options.durable && deployment.hash) this.#durable.set(name, grantsOf(name, deployment))
    else this.#durable.delete(name)
    if (!deployment || this.#kernel.plugins.get(name)) return
    const scope = new Scope()
    // The listener is kept, and with it the order of the events that wait.
    const listener = old?.listener ?? this.#listener(name)
    this.#subscribe(name, deployment, listener, scope)
    this.#byName.set(name, { scope, listener, listings: this.#offer(name, deployment, scope) })
  }

  #send(call: Call, name: string): Promise<unknown> {
    const deployment = this.#catalog.plugins.get(name)
    if (!deployment) throw nowhere(name)
    const { timeout, instances, hash } = deployment
    return this.#outgoing.send(call, { name, timeout, single: instances === 'single' && !!hash })
  }

  #offer(plugin: string, { capabilities, claims, hash }: Deployment, scope: Scope): Listing[] {
    const bare = new Set(claims.filter((id) => !isServiceId(id)))
    return capabilities.map((capability) => {
      const qualified = `${plugin}/${capability.id}`
      const isBare = bare.has(capability.id) && !this.#offers.has(capability.id)
      const listing = { ...capability, id: isBare ? capability.id : qualified, plugin, sandboxed: !!hash }
      const offer: Offer = { capability, listing, run: (call) => this.#send(call, plugin) }
      for (const id of new Set([qualified, listing.id])) {
        this.#offers.set(id, offer)
        scope.defer(() => this.#offers.delete(id))
      }
      return listing
    })
  }

  #subscribe(name: string, deployment: Deployment, listener: Listener, scope: Scope): void {
    const { listens, hooks } = deployment
    const grants = grantsOf(name, deployment)
    const granted =
      (kind: string) =>
      (id: string): boolean =>
        grants.allows(`${kind}:${id}`)
    for (const pattern of listens) scope.defer(this.#kernel.bus.plugins.add(pattern, listener, granted('listen')))
    for (const pattern of hooks) scope.defer(this.#kernel.hooks.add(pattern, listener, granted('hook')))
  }

  #listener(name: string): Listener {
    const deliver = (envelope: Envelope, parent?: Call): Promise<unknown> => {
      const call = new Call('event', envelope.event.topic, envelope.payload, parent)
      call.cause = envelope
      call.sync = parent?.sync ?? false
      if (parent) parent.awaiting = [call]
      return this.#send(call, name).finally(() => {
        if (parent && !parent.offer) parent.fuel += call.fuel
      })
    }
    const seal = ({ payload }: Envelope): number => payload.encoded(false).length
    return new Listener(this.#kernel.bus, { name, order: this.#kernel.plugins.nextOrder(), seal, deliver })
  }
}

/** As far as they say what it may hear. */
function grantsOf(name: string, { listens, hooks, options }: Deployment): Grants {
  const manifest: Partial<Manifest> = { name, listens, hooks, permissions: [], capabilities: [], uses: [], emits: [] }
  return new Grants(name, manifest as Manifest, options.grant)
}
