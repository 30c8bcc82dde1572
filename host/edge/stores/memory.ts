import { judge, type Store, type Verdict } from '../../services/kv/store.ts'

interface Space {
  size: number
  values: Map<string, Uint8Array>
  /** In the order of their UTF-8. */
  keys: string[]
}

/** Moves the surrogates above all other code units, where the code points that they spell belong. */
const rankOf = (unit: number): number => (unit >= 0xd800 && unit < 0xe000 ? unit + 0x1_0000 : unit)

function comesBefore(a: string, b: string): boolean {
  let at = 0
  while (at < a.length && a[at] === b[at]) at++
  return at < b.length && (at === a.length || rankOf(a.charCodeAt(at)) < rankOf(b.charCodeAt(at)))
}

/** Where a key is, or would go. */
function placeOf(keys: string[], key: string): number {
  let low = 0
  for (let high = keys.length; low < high; ) {
    const middle = (low + high) >>> 1
    if (comesBefore(keys[middle], key)) low = middle + 1
    else high = middle
  }
  return low
}

/**
 * Keeps data for as long as this object lives: for tests, and for plugins that use `kv` as a cache. The default limit
 * on a plugin's storage is then 8 MiB.
 *
 * @example
 * const host = await createHost({ store: memoryStore() })
 */
export function memoryStore(): Store & { inMemory: true } {
  const spaces = new Map<string, Space>()
  return {
    inMemory: true,
    get: (space, key) => spaces.get(space)?.values.get(key),
    size: (space) => spaces.get(space)?.size ?? 0,
    clear: (space) => void spaces.delete(space),

    scan(name, start, visit): void {
      const space = spaces.get(name)
      if (!space) return
      const { keys, values } = space
      let at = placeOf(keys, start)
      while (at < keys.length && visit(keys[at], values.get(keys[at]) as Uint8Array)) at++
    },

    commit(name, commit): Verdict {
      const { size: before, keys, values }: Space = spaces.get(name) ?? { size: 0, keys: [], values: new Map() }
      const size = judge(commit, before, (key) => values.get(key))
      if (typeof size === 'string') return size
      for (const [key, value] of commit.writes) {
        if (value && !values.has(key)) keys.splice(placeOf(keys, key), 0, key)
        if (value) values.set(key, value.slice())
        else if (values.delete(key)) keys.splice(placeOf(keys, key), 1)
      }
      spaces.set(name, { size, keys, values })
      return 'applied'
    },
  }
}
