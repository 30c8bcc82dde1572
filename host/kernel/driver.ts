import type { Awaitable } from '../wire/awaitable.ts'
import type { Check } from '../wire/schema.ts'
import type { Call } from './calls/call.ts'
import type { Checks } from './calls/registry.ts'
import type { LimitsInput } from './limits.ts'
import type { Manifest } from './manifest.ts'
import type { Release } from './plugins/release.ts'

export const PLACEMENTS = ['inline', 'worker', 'sync'] as const
export type Placement = (typeof PLACEMENTS)[number]

/** What the operator says about one plugin. */
export interface LoadOptions {
  /** Its name here, in place of the manifest's. Storage, grants and counters follow the name. */
  as?: string
  /** `all` is what it declares at this load. */
  grant?: readonly string[] | 'all'
  limits?: LimitsInput
  placement?: Placement
  config?: unknown
  /** Folders by name, beside the host's own. */
  mounts?: Record<string, string>
  secrets?: Record<string, string>
  /** What `env:` grants read, in place of the process's variables. */
  env?: Record<string, string>
  /** Leave it unloaded until its first call, unless it listens or hooks. */
  lazy?: boolean
  /** In a cluster, the events that it listens to are stored until one node has handled them. */
  durable?: boolean
  /** In a cluster, it is this node's own: it takes no lease, and no other node can call it. A trusted one is, by default. */
  local?: boolean
  /** The SHA-256 of its one file. Any other bytes are refused. */
  hash?: string
}

export const LOAD_OPTIONS: (keyof LoadOptions)[] = [
  'as',
  'grant',
  'limits',
  'placement',
  'config',
  'mounts',
  'secrets',
  'env',
  'lazy',
  'durable',
  'local',
  'hash',
]

/** A plugin that has been found and described, and of which nothing has run. */
export interface Package {
  manifest: Manifest
  /** By capability id. */
  checks: Record<string, Checks>
  /** Fills in the defaults too. */
  config?: Check
  /** Other names for its capabilities, which only its handle takes. */
  aliases?: ReadonlyMap<string, string | undefined>
  /** Where it lies on disk, if it does. */
  path?: string
  /** It runs in the process, with no grants to limit it. */
  trusted?: boolean
  load(release: Release): Awaitable<Driver>
}

/** All that the kernel knows of how a plugin runs. */
export interface Driver {
  readonly placement: Placement | 'trusted'
  /** The kind of its binary, if it has one. */
  readonly kind?: string
  /** Its instances are sent JSON where that holds the value. */
  readonly prefersJson: boolean
  instantiate(): Awaitable<Instance>
}

export interface Instance {
  /** Runs a call, an event or a phase under `call.limits`, and adds what it burns to the call. Throws only Faults. */
  run(call: Call): Awaitable<unknown>
  /** A `spent` instance did nothing wrong, but cannot be put back for the next call. */
  readonly state: 'ready' | 'spent' | 'crashed'
  readonly memory: number
  dispose(): void
}
