import { existsSync, mkdirSync, statfsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { constants } from 'node:os'
import { join } from 'node:path'
import type { RootDatabase } from 'lmdb'
import { Fault } from '../../wire/fault.ts'
import { failure } from '../faults.ts'
import { type Commit, judge, type Store, type Verdict } from '../kv/store.ts'

/** Its name holds the version of the format: an entry is at `SPACE \1 KEY`, and a space's size at `SPACE \0`. */
const FILE = 'store-1.mdb'

/** Even deleting takes new pages, and lmdb cannot open on a disk with none, so writes stop this far short of full. */
const RESERVE_BYTES = 2 ** 20
/** Keys that one transaction of a purge deletes. */
const CLEARED_AT_ONCE = 5000

type Database = RootDatabase<Uint8Array, string>

/** Keys are plain UTF-8, written straight into lmdb's own buffer. */
const keyEncoder = {
  writeKey: (key: string, target: Buffer, start: number): number => start + target.write(key, start),
  readKey: (source: Buffer, start: number, end: number): string => source.toString('utf8', start, end),
}

/** One file for all plugins, which several processes may have open. A commit is on the disk when it returns. */
export class LmdbStore implements Store {
  readonly #folder: string
  #opened: Database | undefined

  constructor(folder: string) {
    this.#folder = folder
  }

  get(space: string, key: string): Uint8Array | undefined {
    return this.#existing() && this.#read(`${space}\x01${key}`)
  }

  scan(space: string, start: string, visit: (key: string, value: Uint8Array) => boolean): void {
    const range = { start: `${space}\x01${start}`, end: `${space}\x02` }
    for (const { key, value } of this.#existing()?.getRange(range) ?? []) {
      if (!visit(key.slice(space.length + 1), value)) return
    }
  }

  size(space: string): number {
    const bytes = this.#existing() && this.#read(`${space}\0`)
    return bytes ? new DataView(bytes.buffer, bytes.byteOffset).getFloat64(0) : 0
  }

  commit(space: string, commit: Commit): Verdict {
    return this.#transact((database) => {
      const size = judge(commit, this.size(space), (key) => this.get(space, key))
      if (typeof size === 'string') return size
      const written = [...commit.writes.values()].reduce((sum, value) => sum + (value?.length ?? 0), 0)
      if (written > 0) this.#requireDisk(written + RESERVE_BYTES)
      for (const [key, value] of commit.writes) {
        if (value) database.putSync(`${space}\x01${key}`, value)
        else database.removeSync(`${space}\x01${key}`)
      }
      const record = Buffer.alloc(8)
      record.writeDoubleBE(size)
      if (size > 0) database.putSync(`${space}\0`, record)
      else database.removeSync(`${space}\0`)
      return 'applied'
    })
  }

  async clear(space: string): Promise<void> {
    for (;;) {
      const writes: Commit['writes'] = new Map()
      this.#existing()?.resetReadTxn()
      this.scan(space, '', (key) => writes.set(key, undefined).size < CLEARED_AT_ONCE)
      if (writes.size === 0) return
      this.commit(space, { checks: [], writes, room: 0 })
      await new Promise(setImmediate)
    }
  }

  /** Opens the file if there is one, so that no call has to wait for that. */
  prepare(): void {
    this.#existing()
  }

  async close(): Promise<void> {
    await this.#opened?.close()
    this.#opened = undefined
  }

  #read(key: string): Uint8Array | undefined {
    const bytes = this.#opened?.getBinaryFast(key)
    // This is lmdb's one buffer, with a `length` of its own put on it.
    return bytes && new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length)
  }

  /** Reading makes no file, and without one lmdb is not even loaded. */
  #existing(): Database | undefined {
    return this.#opened ?? (existsSync(join(this.#folder, FILE)) ? this.#open() : undefined)
  }

  #open(): Database {
    try {
      const path = join(this.#folder, FILE)
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 })
      if (!existsSync(`${path}-lock`)) this.#requireDisk(RESERVE_BYTES)
      // Jobs need no declaration and their callers may be unable to wait, so this cannot be an `import()`.
      const { open } = createRequire(import.meta.url)('lmdb') as typeof import('lmdb')
      const options = { path, encoding: 'binary', keyEncoder, overlappingSync: false, permissionsMode: 0o600 } as const
      this.#opened = open(options)
      // The snapshot of a reader that was killed would keep every later page from being used again.
      this.#opened.readerCheck()
      return this.#opened
    } catch (error) {
      throw storeFailure(error)
    }
  }

  #transact<T>(work: (database: Database) => T): T {
    const database = this.#opened ?? this.#open()
    try {
      return database.transactionSync(() => work(database))
    } catch (error) {
      throw storeFailure(error)
    }
  }

  #requireDisk(bytes: number): void {
    const { bavail, bsize, blocks } = statfsSync(this.#folder)
    // Some file systems report no size at all.
    if (blocks > 0 && bavail * bsize < bytes) throw storeFailure({ code: 'ENOSPC' })
  }
}

const REASONS: Record<string, string> = {
  ENOSPC: 'its disk is full',
  EEXIST: 'it is a file, and not a folder',
  // MDB_INVALID
  '-30793': `its ${FILE} is damaged, so restore that or move it away`,
}

/** lmdb gives numbers for codes, and its messages name the host's files. */
function storeFailure(error: unknown): Fault {
  if (error instanceof Fault) return error
  const given = (error as { code?: string | number }).code ?? 'EIO'
  const code = Object.entries(constants.errno).find(([, number]) => number === given)?.[0] ?? String(given)
  return failure(code, `The host's data folder cannot be used: ${REASONS[code] ?? code}. Nothing was changed.`)
}
