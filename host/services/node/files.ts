import * as fs from 'node:fs'
import { dirname, join } from 'node:path'
import { Fault } from '../../wire/fault.ts'
import { MAX_VALUE_BYTES } from '../../wire/limits.ts'
import { failure } from '../faults.ts'
import type { FileType, Place } from '../fs/file-system.ts'

const { O_RDONLY, O_WRONLY, O_CREAT, O_NOFOLLOW, O_NONBLOCK } = fs.constants

/** The bytes that one value holds, after MessagePack's header. */
const MAX_READ_BYTES = MAX_VALUE_BYTES - 5

export const typeOf = (entry: fs.Stats | fs.Dirent): FileType =>
  entry.isFile() ? 'file' : entry.isDirectory() ? 'directory' : 'other'

/** Where the system says what it has opened, a folder that another process swapped for a link is found out. */
function confirmFolder(place: Place, file: string, descriptor: number): void {
  if (process.platform !== 'linux') return
  let opened: string
  try {
    opened = fs.readlinkSync(`/proc/self/fd/${descriptor}`)
  } catch {
    return
  }
  if (dirname(opened).toLowerCase() !== dirname(file).toLowerCase()) throw place.refuse('its folder has just moved.')
}

/** Opens only an ordinary file: a pipe would block the host, and a device is not in the folder that names it. */
function withFile<T>(place: Place, file: string, flags: number, use: (descriptor: number, size: number) => T): T {
  const refuseOthers = (stats: fs.Stats | undefined): void => {
    if (!stats || stats.isFile()) return
    throw stats.isDirectory()
      ? failure('EISDIR', `${place.path} is a folder.`)
      : failure('EINVAL', `${place.path} is not an ordinary file.`)
  }
  refuseOthers(fs.lstatSync(file, { throwIfNoEntry: false }))
  const descriptor = fs.openSync(file, flags | O_NOFOLLOW | O_NONBLOCK)
  try {
    confirmFolder(place, file, descriptor)
    const stats = fs.fstatSync(descriptor)
    refuseOthers(stats)
    return use(descriptor, stats.size)
  } finally {
    fs.closeSync(descriptor)
  }
}

export function readRange(place: Place, file: string, offset: number, length: number): Uint8Array {
  return withFile(place, file, O_RDONLY, (descriptor, size) => {
    const wanted = Math.max(0, Math.min(length, size - offset))
    if (wanted > MAX_READ_BYTES) {
      throw new Fault('too-large', `${place.path} does not fit in 16 MiB. Read it in pieces, with offset and length.`)
    }
    const bytes = new Uint8Array(wanted)
    let filled = 0
    for (let read = 1; read > 0 && filled < wanted; filled += read) {
      read = fs.readSync(descriptor, bytes, filled, wanted - filled, offset + filled)
    }
    return bytes.subarray(0, filled)
  })
}

/** Writes a draft beside the file, and renames it. With `durable`, not even a power cut leaves half of it. */
export function replaceFile(place: Place, file: string, bytes: Uint8Array, durable: boolean): void {
  const old = fs.lstatSync(file, { throwIfNoEntry: false })
  if (old) withFile(place, file, O_WRONLY, () => {})
  const draft = join(dirname(file), `.mortise-draft-${crypto.randomUUID()}`)
  try {
    const descriptor = fs.openSync(draft, 'wx')
    try {
      confirmFolder(place, draft, descriptor)
      if (old) fs.fchmodSync(descriptor, old.mode & 0o777)
      fs.writeFileSync(descriptor, bytes)
      if (durable) fs.fdatasyncSync(descriptor)
    } finally {
      fs.closeSync(descriptor)
    }
    fs.renameSync(draft, file)
  } catch (error) {
    fs.rmSync(draft, { force: true })
    throw error
  }
}

export function patchFile(place: Place, file: string, bytes: Uint8Array, offset: number | 'end'): void {
  withFile(place, file, O_WRONLY | O_CREAT | (offset === 'end' ? fs.constants.O_APPEND : 0), (descriptor, size) => {
    const write = (from: number, to: number): void => {
      for (let at = from; at < to; ) {
        at += fs.writeSync(descriptor, bytes, at, to - at, offset === 'end' ? null : offset + at)
      }
    }
    // What makes the file longer goes first, so a full disk is met before anything old is overwritten.
    const overlap = offset === 'end' ? 0 : Math.max(0, Math.min(bytes.length, size - offset))
    try {
      write(overlap, bytes.length)
    } catch (error) {
      fs.ftruncateSync(descriptor, size)
      throw error
    }
    write(0, overlap)
  })
}

export function truncateFile(place: Place, file: string, size: number): void {
  withFile(place, file, O_WRONLY, (descriptor) => fs.ftruncateSync(descriptor, size))
}

/** Node's own message would give the file's place on the host. */
export function fileFailure(error: unknown, { path }: Place): Fault {
  if (error instanceof Fault) return error
  const { code = 'EIO', message } = error as NodeJS.ErrnoException
  const reason = /^E[A-Z]+: ([a-z /-]+),/.exec(message)?.[1] ?? 'it cannot be used'
  return failure(code, `${path}: ${reason} (${code}).`)
}
