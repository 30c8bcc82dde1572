import { type Commit, judge, type Store, type Verdict } from '../services/kv/store.ts'
import { Fault } from '../wire/fault.ts'
import { formatSize } from '../wire/units.ts'
import type { Blobs } from './blobs.ts'
import type { Bucket, Entry } from './bucket.ts'
import { MAX_KEY_BYTES, Sizes } from './sizes.ts'

/** Entries that a scan asks for at once. */
const WINDOW = 16

/** A plugin chooses its keys, so each is spelled as one token in which NATS sees no dot and no wildcard. */
const keyOf = (space: string, key: string): string => `${space}.${Buffer.from(key).toString('base64url')}`

interface Read {
  entry: Entry | undefined
  value: Uint8Array | undefined
}

/** `kv` and jobs in JetStream, which changes one key at a time. */
export class JetStreamStore implements Store {
  readonly waits = true
  readonly oneKey = true
  readonly #bucket: Bucket
  readonly #blobs: Blobs
  readonly #sizes: Sizes
  readonly #isInUse: (space: string) => Promise<boolean>

  constructor(bucket: Bucket, blobs: Blobs, isInUse: (space: string) => Promise<boolean>) {
    this.#isInUse = isInUse
    this.#bucket = bucket
    this.#blobs = blobs
    this.#sizes = new Sizes(bucket)
  }

  async get(space: string, key: string): Promise<Uint8Array | undefined> {
    return (await this.#read(await this.#bucket.get(keyOf(space, key)))).value
  }

  async scan(space: string, start: string, visit: (key: string, value: Uint8Array) => boolean): Promise<void> {
    const first = Buffer.from(start)
    const keys = (await this.#bucket.keys(`${space}.*`))
      .map((key) => Buffer.from(key.slice(space.length + 1), 'base64url'))
      .filter((key) => key.compare(first) >= 0)
      .sort(Buffer.compare)
    for (let at = 0; at < keys.length; at += WINDOW) {
      const window = keys.slice(at, at + WINDOW).map(String)
      const entries = await Promise.all(window.map((key) => this.#bucket.get(keyOf(space, key))))
      for (const [index, entry] of entries.entries()) {
        const { value } = await this.#read(entry)
        if (value && !visit(window[index], value)) return
      }
    }
  }

  async commit(space: string, commit: Commit): Promise<Verdict> {
    const [key, ...others] = new Set([...commit.writes.keys(), ...commit.checks.map(({ key }) => key)])
    if (others.length) {
      const reason = 'In a cluster, a batch may name only one key, since JetStream cannot change several atomically.'
      throw new Fault('invalid-input', `${reason}\nKeep what must change together in one value.`, {
        details: { atomic: false },
      })
    }
    if (key === undefined) return 'applied'
    for (;;) {
      if (commit.call?.stopped) throw commit.call.stopped
      const verdict = await this.#try(space, key, commit)
      if (verdict) return verdict
    }
  }

  size(space: string): Promise<number> {
    return this.#sizes.get(space)
  }

  async clear(space: string): Promise<void> {
    if (await this.#isInUse(space)) return
    for (const key of await this.#bucket.keys(`${space}.*`))
      await this.#blobs.discard((await this.#bucket.get(key))?.value)
    await this.#bucket.erase(`${space}.*`)
    await this.#sizes.clear(space)
  }

  /** Nothing, if another writer came between the read and the write. */
  async #try(space: string, key: string, commit: Commit): Promise<Verdict | undefined> {
    const name = keyOf(space, key)
    const { entry, value: before } = await this.#read(await this.#bucket.get(name))
    const growth = judge({ ...commit, room: Infinity }, 0, () => before)
    if (typeof growth === 'string') return growth
    const value = commit.writes.get(key)
    if (!commit.writes.has(key) || !(value || before)) return 'applied'

    // Room is taken before the write and given back after it, so a node that dies between them cannot exceed a quota.
    const keyBytes = growth - (value?.length ?? 0) + (before?.length ?? 0)
    const lack = growth > 0 && (await this.#sizes.add(space, { bytes: growth, keyBytes }, commit.room))
    if (lack === 'keyBytes') throw tooManyKeys()
    if (lack) return 'full'
    const wrapped = value && (await this.#blobs.wrap(value))
    const revision = commit.call?.stopped ? undefined : await this.#bucket.put(name, wrapped, entry?.revision ?? 0)
    const sign = revision ? 1 : -1
    if (sign * growth < 0) await this.#sizes.add(space, { bytes: sign * growth, keyBytes: sign * keyBytes })
    await this.#blobs.discard(revision ? entry?.value : wrapped)
    // No quota counts the marks that deleting leaves.
    if (revision && !value) await this.#bucket.erase(name, revision)
    return revision ? 'applied' : undefined
  }

  async #read(entry: Entry | undefined): Promise<Read> {
    try {
      return { entry, value: entry?.value && (await this.#blobs.unwrap(entry.value)) }
    } catch (error) {
      // A large value goes when its key is written again.
      const latest = entry && (await this.#bucket.get(entry.key))
      if (latest?.revision === entry?.revision) throw error
      return this.#read(latest)
    }
  }
}

function tooManyKeys(): Fault {
  const limit = `In a cluster, a plugin's keys may take ${formatSize(MAX_KEY_BYTES)}, which is about 100,000 short ones.`
  return new Fault('too-large', `${limit}\nDelete some, or keep more under each.`)
}
