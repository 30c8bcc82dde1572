import { createHash, randomUUID } from 'node:crypto'
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { deserialize, serialize } from 'node:v8'
import { cacheDir } from './folders.ts'

/** A hash of the source of all that makes or reads an entry, which the build fills in. */
declare const BUILD: string

/** An entry that is older is deleted, and made again if it is still wanted. */
const MAX_AGE_MS = 30 * 24 * 3600_000

export const sha256 = (content: string | Uint8Array): string => createHash('sha256').update(content).digest('hex')

let pruned = false

/** What `make` gives for this hash, from disk if this build has made it before. The cache may fail, but never a load. */
export async function cached<T>(kind: string, hash: string, make: () => Promise<T>): Promise<T> {
  const folder = join(cacheDir(), 'prepared')
  const file = join(folder, `${kind}-${BUILD}-${process.versions.v8.split('.', 1)}-${hash}`)
  try {
    if (isPrivate(folder)) return deserialize(readFileSync(file))
  } catch {}
  const value = await make()
  try {
    store(folder, file, serialize(value))
  } catch {}
  return value
}

function isPrivate(folder: string): boolean {
  const { uid, mode } = statSync(folder)
  return !process.getuid || (uid === process.getuid() && (mode & 0o077) === 0)
}

function store(folder: string, file: string, bytes: Uint8Array): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  const draft = join(folder, randomUUID())
  writeFileSync(draft, bytes, { mode: 0o600 })
  renameSync(draft, file)
  if (pruned) return
  pruned = true
  for (const name of readdirSync(folder)) {
    if (statSync(join(folder, name)).mtimeMs < Date.now() - MAX_AGE_MS) rmSync(join(folder, name))
  }
}
