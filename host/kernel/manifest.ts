import { Fault } from '../wire/fault.ts'
import type { Schema } from '../wire/schema.ts'
import { type Limits, type LimitsInput, parseLimits } from './limits.ts'

/** Hundreds of capabilities with their schemas fit, and parsing, which nothing can interrupt, stays short. */
export const MAX_MANIFEST_SIZE = 256 * 1024

export const EFFECTS = ['none', 'read', 'write'] as const
export const INSTANCES = ['single', 'pool', 'per-call'] as const

/** What a call may change. It decides retries and parallel runs, and is never a right. */
export type Effects = (typeof EFFECTS)[number]
export type Instances = (typeof INSTANCES)[number]

export interface Capability {
  id: string
  description?: string
  input?: Schema
  output?: Schema
  effects: Effects
}

export interface Dependency {
  name: string
  /** A semver range. */
  version: string
}

/** What a plugin offers and needs, with every default filled in. It survives a trip through JSON unchanged. */
export interface Manifest {
  name: string
  version: string
  description?: string
  author?: string
  license?: string
  homepage?: string
  /** The versions of Mortise that it runs on. */
  mortise?: string
  /** The binary's path inside the plugin's folder. A trusted plugin has none, and this is empty. */
  entrypoint: string
  capabilities: Capability[]
  depends: Dependency[]
  uses: string[]
  listens: string[]
  emits: string[]
  hooks: string[]
  permissions: string[]
  limits: Partial<Limits>
  config?: Schema
  instances: Instances
}

/** A manifest as it is written, with short forms and without defaults. */
export interface ManifestInput extends Partial<Omit<Manifest, 'capabilities' | 'depends' | 'limits'>> {
  name: string
  capabilities?: (string | (Partial<Capability> & { id: string }))[]
  depends?: (string | (Partial<Dependency> & { name: string }))[]
  limits?: LimitsInput
}

/** Where the host's own events are. No plugin emits here, so a listener can believe them. */
const HOST_TOPICS = new Set('mortise host plugin hook config context log timer job'.split(' '))
const SERVICES = new Set([...HOST_TOPICS, ...'call clock random kv fs http env admin'.split(' ')])
/** These belong to no plugin, but the operator may let one provide or emit under them. */
const SHARED = new Set('agent model session task trace'.split(' '))

const NAME = /^[A-Za-z0-9][\w-]{0,63}$/
/** Windows opens a device for each of these, in any folder. */
const DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)$/i

const namespaceOf = (id: string): string => id.split('.', 1)[0].toLowerCase()

/** Whether only the host may provide this id. */
export function isServiceId(id: string): boolean {
  return SERVICES.has(namespaceOf(id))
}

/** Whether only the host may emit this topic. */
export function isHostTopic(topic: string): boolean {
  return HOST_TOPICS.has(namespaceOf(topic))
}

/** Returns the name if a plugin may have it. It becomes a namespace, and the name of a folder. */
export function checkName(name: string): string {
  const refuse = (reason: string): never => {
    throw new Fault('invalid-plugin', `A plugin cannot be named ${JSON.stringify(name)?.slice(0, 80)}: ${reason}.`)
  }
  if (typeof name !== 'string' || !NAME.test(name)) {
    refuse('use up to 64 letters, digits, _ and -, and start with a letter or digit')
  }
  if (isServiceId(name) || SHARED.has(name.toLowerCase())) refuse('Mortise reserves that name. Choose another')
  if (DEVICE.test(name)) refuse('Windows allows no folder of that name. Choose another')
  return name
}

/** Fills in the defaults. Only the fields of a manifest are taken, so a trusted plugin can be passed whole. */
export function manifestOf(input: ManifestInput): Manifest {
  const { name, description, author, license, homepage, mortise, config } = input
  const optional = Object.entries({ description, author, license, homepage, mortise, config })
  return {
    name,
    version: input.version ?? '0.0.0',
    ...Object.fromEntries(optional.filter(([, value]) => value !== undefined)),
    entrypoint: input.entrypoint ?? '',
    capabilities: (input.capabilities ?? []).map((one) =>
      typeof one === 'string' ? { id: one, effects: 'write' } : { ...one, effects: one.effects ?? 'write' },
    ),
    depends: (input.depends ?? []).map((one) =>
      typeof one === 'string' ? { name: one, version: '*' } : { name: one.name, version: one.version ?? '*' },
    ),
    uses: input.uses ?? [],
    listens: input.listens ?? [],
    emits: input.emits ?? [],
    hooks: input.hooks ?? [],
    permissions: input.permissions ?? [],
    // "None" lowers nothing, and JSON cannot hold it.
    limits: Object.fromEntries(Object.entries(parseLimits(input.limits)).filter(([, limit]) => limit !== Infinity)),
    instances: input.instances ?? 'single',
  }
}
