import type { Steps } from '../../../wire/awaitable.ts'
import { pathOfMount } from '../../kinds/pdk/abi.ts'
import { nanoseconds } from '../clocks.ts'
import * as files from '../files.ts'
import { pathFor, refusal } from '../files.ts'
import type { U64 } from '../part.ts'
import { write } from '../streams.ts'
import { Buffers, type Caller, failing, put, type Syscall, words } from './syscall.ts'
import { fileAt, isOpenFile, lookUp } from './table.ts'

export const RIGHTS = { read: 1 << 1, write: 1 << 6, all: 2 ** 30 - 1 }
export const APPEND = 1
const TYPES = { other: 0, directory: 3, file: 4 }
const WHENCE = { start: 0, current: 1, end: 2 }

const encoder = new TextEncoder()

export function* putStat(caller: Caller, path: string, at: number): Steps<void> {
  const { type, size, modified } = yield* files.stat(caller.wasi, path)
  const time = nanoseconds(Math.max(0, modified))
  put(caller, at, words(0, files.identity(caller.wasi, path), TYPES[type], 1, size, time, time, time))
}

/** With no offset it reads from the descriptor's own, and moves that. */
function* readInto(
  caller: Caller,
  fd: number,
  list: number,
  count: number,
  offset: U64 | null,
  out: number,
): Steps<void> {
  const { wasi, memory } = caller
  if (offset === null && lookUp(wasi, fd).kind === 'stdin') return memory.setU32(out, 0)
  const file = fileAt(wasi, fd)
  const buffers = new Buffers(caller, list, count)
  const bytes = yield* files.readAt(wasi, pathFor(file, 'readable'), offset ?? file.offset, buffers.length)
  if (offset === null) file.offset += bytes.length
  buffers.scatter(bytes)
  memory.setU32(out, bytes.length)
}

function* writeFrom(
  caller: Caller,
  fd: number,
  list: number,
  count: number,
  offset: U64 | null,
  out: number,
): Steps<void> {
  const { wasi, memory } = caller
  const target = lookUp(wasi, fd)
  if (target.kind === 'stdin') throw refusal('EBADF')
  const bytes = new Buffers(caller, list, count).gather()
  if (isOpenFile(target)) {
    yield* files.writeAt(wasi, pathFor(target, 'writable'), offset ?? (target.append ? null : target.offset), bytes)
    if (offset === null) target.offset += bytes.length
  } else yield* write(wasi, target, bytes)
  memory.setU32(out, bytes.length)
}

function* seek(caller: Caller, fd: number, delta: U64, whence: number, out: number): Steps<void> {
  const file = fileAt(caller.wasi, fd, 'ESPIPE')
  let offset = Number(delta)
  if (whence === WHENCE.current) offset += file.offset
  if (whence === WHENCE.end) offset += (yield* files.stat(caller.wasi, file.path)).size
  if (whence > WHENCE.end || offset < 0 || !Number.isSafeInteger(offset)) throw refusal('EINVAL')
  file.offset = offset
  put(caller, out, words(offset))
}

/** A buffer that comes back full, even with part of an entry, tells the guest that there may be more. */
function* readFolder(caller: Caller, fd: number, at: number, size: number, cookie: U64, out: number): Steps<void> {
  const { wasi, memory } = caller
  const folder = fileAt(wasi, fd)
  if (cookie < 0) throw refusal('EINVAL')
  if (cookie === 0 || !folder.entries) folder.entries = yield* files.list(wasi, folder)
  let used = 0
  for (let index = Number(cookie); index < folder.entries.length && used < size; index++) {
    const { name, type } = folder.entries[index]
    const text = encoder.encode(name)
    const head = words(index + 1, files.identity(wasi, `${folder.path}/${name}`), text.length + TYPES[type] * 2 ** 32)
    for (const bytes of [head, text]) {
      put(caller, at + used, bytes.subarray(0, size - used))
      used = Math.min(size, used + bytes.length)
    }
  }
  memory.setU32(out, used)
}

function mountName({ wasi }: Caller, fd: number): Uint8Array {
  const { isMount, path } = fileAt(wasi, fd)
  if (!isMount) throw refusal('EBADF')
  return encoder.encode(pathOfMount(path))
}

function renumber({ wasi }: Caller, from: number, to: number): void {
  const moved = lookUp(wasi, from)
  lookUp(wasi, to)
  wasi.descriptors[from] = null
  wasi.descriptors[to] = moved
}

const ifOpen: Syscall = ({ wasi }, fd: number) => void lookUp(wasi, fd)

export const DESCRIPTORS: Record<string, Syscall> = {
  fd_read: (caller, fd: number, list: number, count: number, out: number) =>
    readInto(caller, fd, list, count, null, out),
  fd_pread: readInto,
  fd_write: (caller, fd: number, list: number, count: number, out: number) =>
    writeFrom(caller, fd, list, count, null, out),
  fd_pwrite: writeFrom,
  fd_seek: seek,
  fd_tell: (caller, fd: number, out: number) => seek(caller, fd, 0, WHENCE.current, out),
  fd_readdir: readFolder,
  fd_renumber: renumber,
  fd_close({ wasi }, fd: number): void {
    lookUp(wasi, fd)
    wasi.descriptors[fd] = null
  },
  fd_fdstat_get(caller, fd: number, out: number): void {
    const found = lookUp(caller.wasi, fd)
    const typeAndFlags = isOpenFile(found) ? TYPES[found.type] | (found.append ? APPEND << 16 : 0) : TYPES.other
    put(caller, out, words(typeAndFlags, RIGHTS.all, RIGHTS.all))
  },
  fd_fdstat_set_flags({ wasi }, fd: number, flags: number): void {
    const found = lookUp(wasi, fd)
    if (isOpenFile(found)) found.append = (flags & APPEND) !== 0
  },
  *fd_filestat_get(caller, fd: number, out: number): Steps<void> {
    const found = lookUp(caller.wasi, fd)
    if (isOpenFile(found)) yield* putStat(caller, found.path, out)
    else put(caller, out, words(0, 0, TYPES.other, 1, 0, 0, 0, 0))
  },
  fd_filestat_set_size: ({ wasi }, fd: number, size: U64) => files.resize(wasi, fileAt(wasi, fd), size),
  fd_prestat_get(caller, fd: number, out: number): void {
    put(caller, out, words(mountName(caller, fd).length * 2 ** 32))
  },
  fd_prestat_dir_name(caller, fd: number, at: number, size: number): void {
    put(caller, at, mountName(caller, fd).subarray(0, size))
  },
  fd_advise: ifOpen,
  fd_datasync: ifOpen,
  fd_sync: ifOpen,
  fd_allocate: failing('ENOTSUP'),
  fd_fdstat_set_rights: failing('ENOTSUP'),
  fd_filestat_set_times: failing('ENOTSUP'),
}
