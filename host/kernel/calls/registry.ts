import type { Awaitable } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import { suggest } from '../../wire/nearest.ts'
import type { Check } from '../../wire/schema.ts'
import type { Capability, Effects } from '../manifest.ts'
import type { Peers } from '../peers.ts'
import type { Counter } from '../plugins/counter.ts'
import type { Directory } from '../plugins/directory.ts'
import type { Plugin } from '../plugins/plugin.ts'
import type { Release } from '../plugins/release.ts'
import type { Disposer } from '../scope.ts'
import type { Call } from './call.ts'
import { cannotWait } from './faults.ts'

export interface Checks {
  input?: Check
  output?: Check
}

/** A capability as the path sees it, whoever provides it. */
export interface Offer extends Checks {
  capability: Capability
  plugin?: Plugin
  /** In place of `plugin`, when that is in another host. */
  listing?: Listing
  counter?: Counter
  /** Its plugin has since been swapped or restarted, or has taken it back. */
  withdrawn?: boolean
  /** Only a service has this: the grants that a checked input needs. Any other offer needs `use:ID`. */
  needs?(input: unknown, call: Call): readonly string[]
  run(call: Call): Awaitable<unknown>
}

/** A call to a service always comes from a plugin, whose name, grants and storage it goes by. */
export type ServiceCall = Call & { from: Release }

/** A capability of the host's own. */
export interface Service<Input = never> {
  effects: Effects
  input?: Check
  /** The words of each grant that this input needs. */
  needs?(input: Input, call: ServiceCall): readonly string[]
  /** It cannot answer at once, so a caller that cannot wait is refused before anything happens. */
  waits?: boolean
  run(input: Input, call: ServiceCall): Awaitable<unknown>
}

/** A capability as `host.capabilities()` lists it. Its `id` is the one to call it by. */
export interface Listing extends Capability {
  plugin: string
  sandboxed: boolean
}

/** What a person who gives no input means: `{}` if the capability takes an object, and otherwise null. */
export function emptyInput(offer: Offer | undefined): unknown {
  const schema = offer?.capability.input
  return typeof schema === 'object' && schema.type === 'object' ? {} : null
}

/** The plugins in which a mistyped id is looked for. Among thousands, each mistake would hold the thread. */
const MAX_SEARCHED = 100

const NOTHING: readonly string[] = []

/** Who provides what. A plugin's offers are all there as `NAME/ID`, and those that it has claimed by their bare id. */
export class Registry {
  fallback: Pick<Peers, 'find' | 'list'> | undefined
  readonly #plugins: Directory
  readonly #services = new Map<string, Offer>()
  readonly #claims = new Map<string, { plugin: Plugin; count: number }>()

  constructor(plugins: Directory) {
    this.#plugins = plugins
  }

  serve<Input>(id: string, { effects, input, needs, waits, run }: Service<Input>): Disposer {
    this.#services.set(id, {
      capability: { id, effects },
      input,
      needs: (needs as Offer['needs']) ?? (() => NOTHING),
      run(call) {
        if (waits && call.sync) throw cannotWait(call)
        return run(call.input as Input, call as ServiceCall)
      },
    })
    return (): boolean => this.#services.delete(id)
  }

  /** During a swap both versions of a plugin hold the same claims, so they are counted. */
  claim(id: string, plugin: Plugin): Disposer {
    const claim = this.#claims.get(id) ?? { plugin, count: 0 }
    if (claim.plugin !== plugin) {
      throw new Fault('invalid-plugin', `${plugin.name} cannot provide ${id}: ${claim.plugin.name} already does.`)
    }
    claim.count++
    this.#claims.set(id, claim)
    return (): void => {
      if (--claim.count === 0) this.#claims.delete(id)
    }
  }

  find(id: string): Offer | undefined {
    const offer = this.#claims.get(id)?.plugin.release.offers.get(id) ?? this.#services.get(id)
    if (offer) return offer
    const slash = id.indexOf('/')
    const plugin = slash < 0 ? undefined : this.#plugins.get(id.slice(0, slash))
    return plugin?.release.offers.get(id.slice(slash + 1)) ?? this.fallback?.find(id)
  }

  list(plugins: Iterable<Plugin> = this.#plugins): Listing[] {
    const here = [...plugins].flatMap((plugin) =>
      [...plugin.release.offers].map(([id, { capability }]) => ({
        ...capability,
        id: this.#claims.get(id)?.plugin === plugin ? id : `${plugin.name}/${id}`,
        plugin: plugin.name,
        sandboxed: !plugin.release.trusted,
      })),
    )
    return this.fallback ? [...here, ...this.fallback.list()] : here
  }

  /** A guest is told only of names that it already knows, or that every plugin does. */
  notFound({ capability, from }: Pick<Call, 'capability' | 'from'>): Fault {
    const id = String(capability).slice(0, 300)
    const known = from?.trusted === false ? from.manifest.uses : this.#candidatesFor(id)
    const others = [...known, ...(from ? this.#services.keys() : [])].filter((name) => name !== id)
    const own = id.includes('/') && others.map((name) => (name.includes('/') ? name : `${id.split('/')[0]}/${name}`))
    // The plugin's name, or the first words of the id, may have been left out.
    const [prefix, last] = own ? [`${id.split('/')[0]}/`, id.split('/')[1]] : ['', id]
    const isLonger = (name: string): boolean =>
      name.startsWith(prefix) && (name.endsWith(`/${id}`) || name.endsWith(`.${last}`))
    const qualified = (own || others).filter(isLonger).slice(0, 3)
    const hint = qualified.length ? ` Did you mean ${qualified.join(' or ')}?` : suggest(id, own || others)
    return new Fault('not-found', `No plugin provides ${id}.${hint}`, { details: { capability: id } })
  }

  /** The fault for `NAME/ID` may be shown to that tenant, so it names no other. */
  #candidatesFor(id: string): string[] {
    const [name] = id.split(/[./]/, 1)
    const searched = new Set([this.#plugins.get(name) ?? [], [...this.#plugins].slice(0, MAX_SEARCHED)].flat())
    return this.list(searched).flatMap((listing) => (id.includes('/') && listing.plugin !== name ? [] : listing.id))
  }
}
