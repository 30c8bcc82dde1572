import type { StoredMsg } from '@nats-io/jetstream'
import { newId } from '../kernel/ids.ts'
import { codeOf, type Link, OVERTAKEN } from './link.ts'

export interface Entry {
  key: string
  /** A key that was deleted has none. */
  value: Uint8Array | undefined
  revision: number
}

const WRONG_REVISION = 10071

/**
 * A bucket of JetStream's key-value store. Reads go to its leader, so they see every acknowledged write. Writes carry
 * an id, which the client's own `put` cannot, so one that is sent again after a leader has died is made only once.
 */
export class Bucket {
  /** How long an entry lasts, or 0. */
  readonly ttl: number
  readonly #link: Link
  readonly #stream: string
  readonly #prefix: string

  static async open(link: Link, kind: string, ttl = 0): Promise<Bucket> {
    const name = link.storeName(kind)
    const status = await link.persist(async () => {
      const options = { history: 1, replicas: link.replicas, ttl, allow_direct: false }
      return (await new link.libraries.Kvm(link.jetstream).create(name, options)).status()
    })
    return new Bucket(link, name, status.ttl)
  }

  private constructor(link: Link, name: string, ttl: number) {
    this.ttl = ttl
    this.#link = link
    this.#stream = `KV_${name}`
    this.#prefix = `$KV.${name}.`
  }

  get(key: string): Promise<Entry | undefined> {
    return this.#read({ last_by_subj: this.#prefix + key })
  }

  /** The earliest entry that was written after this revision. */
  next(revision: number): Promise<Entry | undefined> {
    return this.#read({ seq: revision + 1, next_by_subj: `${this.#prefix}>` })
  }

  /** The keys that match a pattern of NATS's, in no order. Some may have been deleted. */
  async keys(pattern: string): Promise<string[]> {
    const { state } = await this.#link.persist(async () => {
      const info = await this.#link.manager.streams.info(this.#stream, { subjects_filter: this.#prefix + pattern })
      // While there is no leader, a replica may answer with what it has.
      if (info.cluster && !info.cluster.leader) throw new this.#link.libraries.TimeoutError()
      return info
    })
    return Object.keys(state.subjects ?? {}).map((subject) => subject.slice(this.#prefix.length))
  }

  /** The new revision, or nothing if the key is not at the `expected` one, which is 0 for a new key. No value deletes. */
  put(key: string, value: Uint8Array | string | undefined, expected?: number): Promise<number | undefined> {
    const { jetstream, libraries } = this.#link
    let msgID = newId()
    return this.#link.persist(async () => {
      const headers = libraries.headers()
      if (value === undefined) headers.set('KV-Operation', 'DEL')
      if (expected !== undefined) headers.set('Nats-Expected-Last-Subject-Sequence', String(expected))
      try {
        return (await jetstream.publish(this.#prefix + key, value, { msgID, headers })).seq
      } catch (error) {
        // The server notes an id before it turns the write away, and would then refuse that id for two minutes.
        if (codeOf(error) === OVERTAKEN) msgID = newId()
        if (codeOf(error) !== WRONG_REVISION) throw error
        return undefined
      }
    })
  }

  /** Leaves no trace of the keys that match, up to a revision. */
  async erase(pattern: string, revision?: number): Promise<void> {
    const options = { filter: this.#prefix + pattern, ...(revision && { seq: revision + 1 }) }
    await this.#link.persist(() => this.#link.manager.streams.purge(this.#stream, options))
  }

  async #read(query: object): Promise<Entry | undefined> {
    const { streams } = this.#link.manager
    const found: StoredMsg | null = await this.#link.persist(() => streams.getMessage(this.#stream, query as never))
    if (!found) return undefined
    const value = found.header?.get('KV-Operation') ? undefined : found.data
    return { key: found.subject.slice(this.#prefix.length), value, revision: found.seq }
  }
}
