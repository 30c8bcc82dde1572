import type { Steps } from '../../../wire/awaitable.ts'
import * as files from '../files.ts'
import type { U64 } from '../part.ts'
import { APPEND, putStat, RIGHTS } from './descriptors.ts'
import { type Caller, failing, type Syscall } from './syscall.ts'
import { fileAt, nextDescriptor, type Open } from './table.ts'

/** In the order of their bits. */
const OPEN_FLAGS = ['create', 'directory', 'exclusive', 'truncate']

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

function pathAt({ wasi, memory }: Caller, fd: number, at: number, length: number): string {
  const base = fileAt(wasi, fd, 'ENOTDIR')
  if (length > files.MAX_PATH_LENGTH) throw files.refusal('ENAMETOOLONG')
  const bytes = memory.bytes(at, length)
  try {
    return files.pathAt(base, utf8.decode(bytes))
  } catch (error) {
    throw error instanceof TypeError ? files.refusal('EILSEQ') : error
  }
}

type OpenArguments = [how: number, rights: U64, inherited: U64, flags: number, out: number]

function* open(caller: Caller, path: string, ...[how, rights, , flags, out]: OpenArguments): Steps<void> {
  const { wasi, memory } = caller
  const has = (right: number): boolean => (BigInt(rights) & BigInt(right)) !== 0n
  const asked = Object.fromEntries(OPEN_FLAGS.map((name, bit) => [name, (how & (1 << bit)) !== 0]))
  const fd = nextDescriptor(wasi)
  const file = yield* files.open(wasi, path, {
    ...asked,
    read: has(RIGHTS.read),
    write: has(RIGHTS.write) && !asked.directory,
  })
  const opened: Open = { ...file, offset: 0, append: (flags & APPEND) !== 0, isMount: false }
  wasi.descriptors[fd] = opened
  memory.setU32(out, fd)
}

type Path = [fd: number, at: number, length: number]

export const PATHS: Record<string, Syscall> = {
  path_open: (caller, fd: number, _, at: number, length: number, ...rest: OpenArguments) =>
    open(caller, pathAt(caller, fd, at, length), ...rest),
  path_filestat_get: (caller, fd: number, _, at: number, length: number, out: number) =>
    putStat(caller, pathAt(caller, fd, at, length), out),
  path_create_directory: (caller, ...path: Path) => files.makeFolder(caller.wasi, pathAt(caller, ...path)),
  path_remove_directory: (caller, ...path: Path) => files.remove(caller.wasi, pathAt(caller, ...path), true),
  path_unlink_file: (caller, ...path: Path) => files.remove(caller.wasi, pathAt(caller, ...path), false),
  path_rename: (caller, fd: number, at: number, length: number, ...to: Path) =>
    files.rename(caller.wasi, pathAt(caller, fd, at, length), pathAt(caller, ...to)),
  path_readlink: failing('EINVAL'),
  path_link: failing('ENOTSUP'),
  path_symlink: failing('ENOTSUP'),
  path_filestat_set_times: failing('ENOTSUP'),
}
