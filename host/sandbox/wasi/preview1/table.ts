import { MAX_HANDLES } from '../../component/abi/handles.ts'
import { type Descriptor, type Entry, mounts, refusal } from '../files.ts'
import type { Resource } from '../part.ts'
import type { Wasi } from '../wasi.ts'

const STANDARD = ['stdin', 'stdout', 'stderr']

/** In preview 1 the descriptor itself keeps what streams do in WASI 0.2. */
export interface Open extends Descriptor {
  offset: number
  append: boolean
  isMount: boolean
  /** What `fd_readdir` found when it last started over. */
  entries?: Entry[]
}

export function lookUp(wasi: Wasi, fd: number): Resource {
  const table = wasi.descriptors
  if (table.length === 0) table.push(...STANDARD.map((kind) => ({ kind })))
  if (fd >= table.length && table.length === STANDARD.length) {
    table.push(...mounts(wasi).map((mount): Open => ({ ...mount, offset: 0, append: false, isMount: true })))
  }
  const found = table[fd]
  if (!found) throw refusal('EBADF')
  return found
}

export const isOpenFile = (resource: Resource): resource is Open => resource.kind === 'descriptor'

/** A file or a folder. A standard stream is refused with `otherwise`. */
export function fileAt(wasi: Wasi, fd: number, otherwise = 'EBADF'): Open {
  const found = lookUp(wasi, fd)
  if (!isOpenFile(found)) throw refusal(otherwise)
  return found
}

/** The lowest number that is free. */
export function nextDescriptor({ descriptors }: Wasi): number {
  const free = descriptors.indexOf(null, STANDARD.length)
  if (free < 0 && descriptors.length >= MAX_HANDLES) throw refusal('EMFILE')
  return free < 0 ? descriptors.length : free
}
