// Files and folders, as calls to the `fs` services. Both versions of WASI are written on these.
import type { Steps } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import { causeOf, type U64 } from './part.ts'
import { MAX_TRANSFER_BYTES } from './streams.ts'
import type { Wasi } from './wasi.ts'

/** As much as the services take. Each open descriptor keeps its path. */
export const MAX_PATH_LENGTH = 1000

export type FileType = 'file' | 'directory' | 'other'

/** An open file or folder. It names a path and holds nothing open, so it does not follow a rename. */
export interface Descriptor {
  kind: 'descriptor'
  /** `MOUNT/rest` */
  path: string
  type: FileType
  readable: boolean
  writable: boolean
}

export interface Stat {
  type: FileType
  size: number
  modified: number
}

export interface Entry {
  name: string
  type: FileType
}

export type OpenFlags = Partial<Record<'create' | 'directory' | 'exclusive' | 'truncate' | 'read' | 'write', boolean>>

/** A failure in the form that the services give theirs. */
export const refusal = (code: string): Fault => new Fault('failed', code, { details: { code } })

export function mounts(wasi: Wasi): Descriptor[] {
  const all = wasi.tryAsk<{ name: string; writable: boolean }[]>('fs.mounts') ?? []
  return all.map(({ name, writable }) => ({
    kind: 'descriptor',
    path: name,
    type: 'directory',
    readable: true,
    writable,
  }))
}

/** WASI keeps a path under the folder that it starts from. It is the service that keeps it inside the mount. */
export function pathAt(base: Descriptor, relative: string): string {
  if (base.type !== 'directory') throw refusal('ENOTDIR')
  if (base.path.length + relative.length >= MAX_PATH_LENGTH) throw refusal('ENAMETOOLONG')
  if (relative === '') throw refusal('ENOENT')
  if (relative.startsWith('/')) throw refusal('EPERM')
  const names: string[] = []
  for (const name of relative.split('/')) {
    if (name === '..' && names.pop() === undefined) throw refusal('EPERM')
    if (name !== '..' && name !== '.' && name !== '') names.push(name)
  }
  return [base.path, ...names].join('/')
}

export const stat = (wasi: Wasi, path: string): Steps<Stat> => wasi.call('fs.stat', { path })

export function* open(wasi: Wasi, path: string, flags: OpenFlags): Steps<Descriptor> {
  const { create, directory, exclusive, truncate, read = false, write = false } = flags
  if (directory && (create || truncate)) throw refusal('EINVAL')
  // A mount may be granted for writing alone, and then what is in it cannot be looked at.
  const blind = create && !exclusive && !read
  const type = blind ? undefined : yield* typeOf(wasi, path)
  if (type === undefined && !create) throw refusal('ENOENT')
  if (type !== undefined && create && exclusive) throw refusal('EEXIST')
  if (type !== 'directory' && directory) throw refusal('ENOTDIR')
  if (type === 'directory' && (write || truncate)) throw refusal('EISDIR')
  // Appending nothing makes a missing file, and finds out now whether one that is there may be written.
  if (type === undefined || truncate || write) yield* wasi.call('fs.write', { path, data: '', append: !truncate })
  return { kind: 'descriptor', path, type: type ?? 'file', readable: read, writable: write }
}

function* typeOf(wasi: Wasi, path: string): Steps<FileType | undefined> {
  try {
    return (yield* stat(wasi, path)).type
  } catch (error) {
    if (causeOf(error) === 'ENOENT') return undefined
    throw error
  }
}

/** The path of a file that was opened for this use. */
export function pathFor(file: Descriptor, use: 'readable' | 'writable'): string {
  if (file.type === 'directory') throw refusal('EISDIR')
  if (!file[use]) throw refusal('EBADF')
  return file.path
}

export function readAt(wasi: Wasi, path: string, offset: U64, length: U64): Steps<Uint8Array> {
  return wasi.call('fs.read', { path, offset, length: Math.min(Number(length), MAX_TRANSFER_BYTES) })
}

/** With no offset it appends. */
export function writeAt(wasi: Wasi, path: string, offset: U64 | null, data: Uint8Array): Steps<void> {
  return wasi.call('fs.write', offset === null ? { path, data, append: true } : { path, data, offset })
}

export function resize(wasi: Wasi, file: Descriptor, size: U64): Steps<void> {
  return wasi.call('fs.truncate', { path: pathFor(file, 'writable'), size })
}

export function* list(wasi: Wasi, folder: Descriptor): Steps<Entry[]> {
  return wasi.holdings.keep(yield* wasi.call<Entry[]>('fs.list', { path: pathAt(folder, '.') }))
}

export function* makeFolder(wasi: Wasi, path: string): Steps<void> {
  if ((yield* typeIfVisible(wasi, path)) !== undefined) throw refusal('EEXIST')
  yield* wasi.call('fs.mkdir', { path })
}

export function rename(wasi: Wasi, from: string, to: string): Steps<void> {
  return wasi.call('fs.rename', { from, to })
}

export function* remove(wasi: Wasi, path: string, folder: boolean): Steps<void> {
  const type = yield* typeIfVisible(wasi, path)
  if (type !== undefined && (type === 'directory') !== folder) throw refusal(folder ? 'ENOTDIR' : 'EISDIR')
  yield* wasi.call('fs.remove', { path })
}

/** For a change that may be allowed where looking is not. If something else is wrong, the change will say so. */
function* typeIfVisible(wasi: Wasi, path: string): Steps<FileType | undefined> {
  try {
    return yield* typeOf(wasi, path)
  } catch (error) {
    return void causeOf(error)
  }
}

/** Stands in for an inode: the 64-bit FNV-1a hash of a path. */
export function identity(wasi: Wasi, path: string): bigint {
  wasi.machine.budget.charge(200 * path.length)
  let hash = 0xcbf29ce484222325n
  for (let at = 0; at < path.length; at++) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(path.charCodeAt(at))) * 0x100000001b3n)
  }
  return hash
}
