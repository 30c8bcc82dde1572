import { judge, type Store, type Verdict } from '../../services/kv/store.ts'
import { Fault } from '../../wire/fault.ts'
import { checkEntries, LAYOUT } from './layout.ts'

/** What is used of a Durable Object's `ctx.storage`. */
export interface DurableStorage {
  kv: {
    get<T>(key: string): T | undefined
    list<T>(options: { start?: string; prefix?: string }): Iterable<[string, T]>
    put<T>(key: string, value: T): void
    delete(key: string): boolean
  }
  transactionSync<T>(work: () => T): T
}

/** A row may take 2 MB, with the names that are put before its key. */
const MAX_ENTRY_BYTES = 1.75 * 2 ** 20

const sizeKey = (space: string): string => `mortise/${LAYOUT}/${space}`
const prefixOf = (space: string): string => `${sizeKey(space)}/`

/**
 * Keeps data in a Durable Object that is backed by SQLite, under keys that begin with `mortise/`.
 *
 * @example
 * const host = await createHost({ store: durableObjectStore(ctx.storage) })
 */
export function durableObjectStore(storage: DurableStorage): Store {
  if (typeof storage?.transactionSync !== 'function') {
    throw new Fault('invalid-input', "Give durableObjectStore an object's ctx.storage. Workers KV has no transactions.")
  }
  const { kv } = storage
  const get = (space: string, key: string): Uint8Array | undefined => kv.get(prefixOf(space) + key)
  const size = (space: string): number => kv.get<number>(sizeKey(space)) ?? 0
  return {
    get,
    size,

    scan(space, start, visit): void {
      const prefix = prefixOf(space)
      for (const [key, value] of kv.list<Uint8Array>({ prefix, start: prefix + start })) {
        if (!visit(key.slice(prefix.length), value)) return
      }
    },

    commit(space, commit): Verdict {
      checkEntries(commit, MAX_ENTRY_BYTES, 'a Durable Object')
      return storage.transactionSync(() => {
        const next = judge(commit, size(space), (key) => get(space, key))
        if (typeof next === 'string') return next
        for (const [key, value] of commit.writes) {
          // A view would be stored with all of its buffer, which holds other plugins' values.
          if (value) kv.put(prefixOf(space) + key, value.slice())
          else kv.delete(prefixOf(space) + key)
        }
        kv.put(sizeKey(space), next)
        return 'applied'
      })
    },

    clear(space): void {
      const keys = Array.from(kv.list({ prefix: prefixOf(space) }), ([key]) => key)
      storage.transactionSync(() => {
        for (const key of [...keys, sizeKey(space)]) kv.delete(key)
      })
    },
  }
}
