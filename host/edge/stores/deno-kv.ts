import { failure } from '../../services/faults.ts'
import { type Commit, judge, type Store, type Verdict } from '../../services/kv/store.ts'
import { Fault } from '../../wire/fault.ts'
import { checkEntries, keysOf, LAYOUT } from './layout.ts'

type Key = readonly (string | number | bigint | boolean | symbol | Uint8Array)[]

interface Atomic {
  check(check: { key: Key; versionstamp: string | null }): unknown
  set(key: Key, value: unknown): unknown
  delete(key: Key): unknown
  commit(): Promise<{ ok: boolean }>
}

/** What is used of a `Deno.Kv`. */
export interface DenoKv {
  get(key: Key): Promise<{ key: Key; value: unknown; versionstamp: string | null }>
  list(selector: { prefix: Key; start: Key }): AsyncIterable<{ key: Key; value: unknown }>
  atomic(): Atomic
}

/** Deno KV's limit on a value. */
const MAX_ENTRY_BYTES = 64 * 1024
/** A commit is tried again only because another process made one. */
const MAX_TRIES = 50
/** Few enough that the longest keys fit in one transaction. */
const CLEARED_AT_ONCE = 32

/** The size of a space is under this key, and its entries are below it. */
const rootOf = (space: string): Key => ['mortise', LAYOUT, space]

/**
 * Keeps data in Deno KV, under keys that begin with `'mortise'`.
 *
 * @example
 * const host = await createHost({ store: denoKvStore(await Deno.openKv()) })
 */
export function denoKvStore(kv: DenoKv): Store {
  /** Commits to one space from this process take turns, since all but one of them would have to start again. */
  const latest = new Map<string, Promise<unknown>>()

  const get = async (space: string, key: string): Promise<Uint8Array | undefined> =>
    ((await kv.get([...rootOf(space), key])).value as Uint8Array | null) ?? undefined

  async function scan(space: string, start: string, visit: Parameters<Store['scan']>[2]): Promise<void> {
    const prefix = rootOf(space)
    for await (const { key, value } of kv.list({ prefix, start: [...prefix, start] })) {
      if (!visit(key.at(-1) as string, value as Uint8Array)) return
    }
  }

  /** Every commit writes the size, so if that is unchanged, so is all that was read after it. */
  async function apply(space: string, commit: Commit): Promise<Verdict> {
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const root = await kv.get(rootOf(space))
      const read = new Map(await Promise.all(keysOf(commit).map(async (key) => [key, await get(space, key)] as const)))
      const size = judge(commit, (root.value as number | null) ?? 0, (key) => read.get(key))
      if (typeof size === 'string') {
        if ((await kv.get(root.key)).versionstamp === root.versionstamp) return size
        continue
      }
      const atomic = kv.atomic()
      atomic.check(root)
      atomic.set(root.key, size)
      for (const [key, value] of commit.writes) {
        if (value) atomic.set([...root.key, key], value)
        else atomic.delete([...root.key, key])
      }
      if ((await atomic.commit().catch(explain)).ok) return 'applied'
    }
    throw failure('conflict', 'Other processes kept writing to this storage. Try again.', true)
  }

  async function commit(space: string, commit: Commit): Promise<Verdict> {
    checkEntries(commit, MAX_ENTRY_BYTES, 'Deno KV')
    const run = (): Promise<Verdict> => apply(space, commit)
    const verdict = latest.get(space)?.then(run, run) ?? run()
    latest.set(space, verdict)
    return verdict.finally(() => latest.get(space) === verdict && latest.delete(space))
  }

  return {
    waits: true,
    get,
    scan,
    commit,
    size: async (space) => ((await kv.get(rootOf(space))).value as number | null) ?? 0,

    async clear(space): Promise<void> {
      for (;;) {
        const writes: Commit['writes'] = new Map()
        await scan(space, '', (key) => writes.set(key, undefined).size < CLEARED_AT_ONCE)
        if (writes.size === 0) return
        await commit(space, { checks: [], writes, room: Infinity })
      }
    },
  }
}

function explain(error: Error): never {
  if (!/too (many|large)/i.test(error.message)) throw error
  throw new Fault('too-large', `Deno KV cannot take this batch: ${error.message}. Split it.`)
}
