import * as v from 'valibot'
import { LIMIT_NAMES } from '../kernel/limits.ts'
import { EFFECTS, INSTANCES } from '../kernel/manifest.ts'
import { isPattern } from '../kernel/pattern.ts'
import type { Schema } from '../wire/schema.ts'
import type { Blobs } from './blobs.ts'
import type { Bucket, Entry } from './bucket.ts'
import { isOutage, type Link } from './link.ts'
import { AMOUNT, bytesOf, checked, ID, NAME, TEXT, valueIn } from './messages.ts'
import { Turns } from './turns.ts'

const HASH = v.pipe(v.string(), v.regex(/^[\da-f]{64}$/))
const PATTERNS = v.array(v.pipe(v.string(), v.check(isPattern)))
const SCHEMA = v.optional(v.custom<Schema>((value) => typeof value === 'boolean' || Object(value) === value))

const DEPLOYMENT = v.object({
  /** Of the packed plugin in the object store. A trusted plugin has none. */
  hash: v.nullable(HASH),
  options: v.object({
    grant: v.array(v.string()),
    limits: v.record(v.picklist(LIMIT_NAMES), AMOUNT),
    config: v.unknown(),
    durable: v.boolean(),
  }),
  /** A digest of the two above as a node last loaded them, before any swap or change of configuration. */
  loaded: HASH,
  /** The hashes that it has had before this one, the latest last. */
  replaced: v.array(HASH),
  /** Its place among the hooks, which no change moves. */
  order: AMOUNT,
  /** Why the change before this one was taken back. */
  refusal: v.optional(v.string()),
  // The rest is for nodes that do not have the plugin.
  version: TEXT,
  instances: v.picklist(INSTANCES),
  timeout: v.pipe(
    AMOUNT,
    v.check((ms) => ms < 2 ** 31 || ms === Infinity),
  ),
  capabilities: v.array(
    v.object({
      id: ID,
      description: v.optional(v.string()),
      input: SCHEMA,
      output: SCHEMA,
      effects: v.picklist(EFFECTS),
    }),
  ),
  /** The capabilities that go by their bare ids. */
  claims: v.array(ID),
  listens: PATTERNS,
  hooks: PATTERNS,
})

/** A plugin as the cluster has it. */
export type Deployment = v.InferOutput<typeof DEPLOYMENT>

/** This node's copy of the bucket that says which plugins the cluster has, and who holds their leases. */
export class Catalog {
  readonly plugins = new Map<string, Deployment & { revision: number }>()
  /** The term that each lease was last known to name. */
  readonly holders = new Map<string, string>()
  /** The file of the project that last listed each plugin, if one did. */
  readonly projects = new Map<string, string>()
  onChange: ((name: string) => void) | undefined
  readonly #link: Link
  readonly #bucket: Bucket
  readonly #blobs: Blobs
  readonly #turns = new Turns()
  #revision = 0

  constructor(link: Link, bucket: Bucket, blobs: Blobs) {
    this.#link = link
    this.#bucket = bucket
    this.#blobs = blobs
  }

  get revision(): number {
    return this.#revision
  }

  /** The plugins, in the order in which they came. */
  inOrder(): [name: string, deployment: Deployment & { revision: number }][] {
    return [...this.plugins].sort(([, a], [, b]) => a.order - b.order)
  }

  /** Reads all that has been written since the last time. Unlike a watch, this has no consumer to lose with a server. */
  refresh(): Promise<void> {
    return this.#turns.share(async () => {
      for (
        let entry = await this.#bucket.next(this.#revision);
        entry;
        entry = await this.#bucket.next(entry.revision)
      ) {
        await this.#note(entry).catch((error) => {
          if (isOutage(error)) throw error
          this.#link.warn(`The cluster's entry ${entry?.key.slice(0, 80)} was left out`, error)
        })
        this.#revision = entry.revision
      }
    })
  }

  /** Gives the new revision. With no deployment, the plugin is removed. */
  async publish(name: string, deployment: Deployment | undefined): Promise<number> {
    if (!deployment && this.projects.has(name)) await this.#bucket.put(`project.${name}`, undefined)
    const value = deployment && (await this.#blobs.wrap(bytesOf(deployment)))
    const revision = await this.#bucket.put(`plugin.${name}`, value)
    await this.refresh()
    return revision as number
  }

  async noteProject(name: string, file: string): Promise<void> {
    if (this.plugins.has(name) && this.projects.get(name) !== file) await this.#bucket.put(`project.${name}`, file)
  }

  /** Puts a lease in the name of a term, or of none, if `mayTake` it from its holder and nobody else is quicker. */
  async assign(
    name: string,
    term: string | undefined,
    mayTake: (holder: string) => Promise<boolean>,
  ): Promise<boolean> {
    const entry = await this.#bucket.get(`lease.${name}`)
    if (entry?.value && !(await mayTake(textOf(entry.value)))) return false
    return !!(await this.#bucket.put(`lease.${name}`, term, entry?.revision ?? 0))
  }

  async #note({ key, value, revision }: Entry): Promise<void> {
    const name = checked(NAME, key.slice(key.indexOf('.') + 1))
    if (!key.startsWith('plugin.')) {
      const texts = key.startsWith('lease.') ? this.holders : this.projects
      if (value) texts.set(name, textOf(value))
      else texts.delete(name)
      return
    }
    if (value) this.plugins.set(name, { ...checked(DEPLOYMENT, await valueIn(value, this.#blobs)), revision })
    else this.plugins.delete(name)
    this.onChange?.(name)
  }
}

const textOf = (bytes: Uint8Array): string => Buffer.from(bytes).toString()
