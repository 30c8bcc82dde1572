import { judge, type Store, type Verdict } from '../../services/kv/store.ts'
import { keysOf, LAYOUT } from './layout.ts'

const TABLE = 'entries'

const encoder = new TextEncoder()
const decoder = new TextDecoder('utf-8', { ignoreBOM: true })

// IndexedDB orders text by UTF-16, so a key is kept as bytes. The size of a space is under its name alone.
const keyOf = (space: string, key: string): IDBValidKey => [space, encoder.encode(key)]
/** An array comes after all bytes. */
const rangeOf = (space: string, start: string): IDBKeyRange => IDBKeyRange.bound(keyOf(space, start), [space, []])

function resultOf<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = (): void => resolve(request.result)
    request.onerror = (): void => reject(request.error)
  })
}

/**
 * Keeps data in a database of the browser's, which is made if it is not there.
 *
 * @example
 * const host = await createHost({ store: indexedDbStore('plugins') })
 */
export function indexedDbStore(name = 'mortise'): Store {
  let database: Promise<IDBDatabase> | undefined

  async function open(): Promise<IDBDatabase> {
    const request = indexedDB.open(name, LAYOUT)
    request.onupgradeneeded = (): void => void request.result.createObjectStore(TABLE)
    const opened = await resultOf(request)
    // Otherwise this page would keep another from deleting the database.
    opened.onversionchange = (): void => {
      database = undefined
      opened.close()
    }
    return opened
  }

  async function within<T>(mode: IDBTransactionMode, work: (table: IDBObjectStore) => Promise<T>): Promise<T> {
    database ??= open()
    const transaction = (await database).transaction(TABLE, mode)
    const ended = new Promise((resolve, reject) => {
      transaction.oncomplete = resolve
      transaction.onabort = (): void => reject(transaction.error)
    })
    return (await Promise.all([work(transaction.objectStore(TABLE)), ended]))[0]
  }

  return {
    waits: true,
    get: (space, key) => within('readonly', (table) => resultOf(table.get(keyOf(space, key)))),
    size: (space) => within('readonly', async (table) => (await resultOf(table.get(space))) ?? 0),

    scan: (space, start, visit) =>
      within('readonly', async (table) => {
        const request = table.openCursor(rangeOf(space, start))
        for (let cursor = await resultOf(request); cursor; cursor = await resultOf(request)) {
          if (!visit(decoder.decode((cursor.key as ArrayBuffer[])[1]), cursor.value)) return
          cursor.continue()
        }
      }),

    commit: (space, commit) =>
      within('readwrite', async (table): Promise<Verdict> => {
        const reading = keysOf(commit).map(async (key) => [key, await resultOf(table.get(keyOf(space, key)))] as const)
        const read = new Map<string, Uint8Array | undefined>(await Promise.all(reading))
        const size = judge(commit, (await resultOf(table.get(space))) ?? 0, (key) => read.get(key))
        if (typeof size === 'string') return size
        for (const [key, value] of commit.writes) {
          // A view would be stored with all of its buffer, which holds other plugins' values.
          if (value) table.put(value.slice(), keyOf(space, key))
          else table.delete(keyOf(space, key))
        }
        table.put(size, space)
        return 'applied'
      }),

    clear: (space) =>
      within('readwrite', async (table) => {
        table.delete(rangeOf(space, ''))
        table.delete(space)
      }),
  }
}
