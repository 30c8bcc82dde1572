import { type Steps, wait } from '../../wire/awaitable.ts'
import type { Tagged } from '../component/abi/value.ts'
import { datetime } from './clocks.ts'
import { errorFor } from './errors.ts'
import * as files from './files.ts'
import { type Descriptor, type Entry, pathAt, pathFor } from './files.ts'
import { causeOf, err, type Func, ok, type Part, type U64 } from './part.ts'
import type { StreamError } from './streams.ts'
import type { Wasi } from './wasi.ts'

interface FileStream {
  kind: 'file'
  path: string
  /** Null for a stream that appends. */
  offset: U64 | null
}

interface Listing {
  kind: 'listing'
  /** Those still to come, last first. */
  entries: Entry[]
}

const TYPES = { file: 'regular-file', directory: 'directory', other: 'unknown' }

/** A function whose failures are an `error-code`. */
function fallible(work: (wasi: Wasi, ...values: never[]) => Steps<unknown>, waits = true): Func {
  function* steps(wasi: Wasi, ...values: never[]): Steps<Tagged> {
    try {
      return ok(yield* work(wasi, ...values))
    } catch (error) {
      return err(errorFor(causeOf(error))[0])
    }
  }
  return { steps, waits }
}

const streamOf = (use: 'readable' | 'writable'): Func =>
  fallible(
    (_, file: Descriptor, offset: U64 | null = null) => wait({ kind: 'file', path: pathFor(file, use), offset }),
    false,
  )

function* describe(wasi: Wasi, path: string): Steps<object> {
  const { type, size, modified } = yield* files.stat(wasi, path)
  return { type: TYPES[type], 'link-count': 1, size, 'data-modification-timestamp': datetime(modified) }
}

const hashOf = (wasi: Wasi, path: string): Steps<object> => wait({ lower: files.identity(wasi, path), upper: 0 })
const setOf = (flags: string[]): files.OpenFlags => Object.fromEntries(flags.map((flag) => [flag, true]))
const done: Func = () => ok()
const unsupported: Func = () => err('unsupported')

function flagsOf({ type, readable, writable }: Descriptor): string[] {
  return [...(readable ? ['read'] : []), ...(writable ? [type === 'directory' ? 'mutate-directory' : 'write'] : [])]
}

export const PART: Part = {
  kinds: {
    file: {
      *read(wasi, stream: FileStream, length): Steps<Uint8Array | null> {
        const bytes = yield* files.readAt(wasi, stream.path, stream.offset ?? 0, length)
        stream.offset = Number(stream.offset) + bytes.length
        return bytes.length === 0 && length > 0 ? null : bytes
      },
      *write(wasi, stream: FileStream, bytes): Steps<void> {
        yield* files.writeAt(wasi, stream.path, stream.offset, bytes)
        if (stream.offset !== null) stream.offset = Number(stream.offset) + bytes.length
      },
    },
  },
  interfaces: {
    'filesystem/preopens': {
      'get-directories': (wasi) => files.mounts(wasi).map((mount) => [mount, `/${mount.path}`]),
    },
    'filesystem/types': {
      'filesystem-error-code': (_, { of, cause }: StreamError) => (of === 'file' ? errorFor(cause)[0] : null),
      'descriptor.read-via-stream': streamOf('readable'),
      'descriptor.write-via-stream': streamOf('writable'),
      'descriptor.append-via-stream': streamOf('writable'),
      'descriptor.get-flags': (_, file: Descriptor) => ok(flagsOf(file)),
      'descriptor.get-type': (_, file: Descriptor) => ok(TYPES[file.type]),
      'descriptor.is-same-object': (_, file: Descriptor, other: Descriptor) => file.path === other.path,
      'descriptor.metadata-hash': fallible((wasi, file: Descriptor) => hashOf(wasi, file.path), false),
      'descriptor.metadata-hash-at': fallible((wasi, base: Descriptor, _, path: string) =>
        hashOf(wasi, pathAt(base, path)),
      ),
      'descriptor.stat': fallible((wasi, file: Descriptor) => describe(wasi, file.path)),
      'descriptor.stat-at': fallible((wasi, base: Descriptor, _, path: string) => describe(wasi, pathAt(base, path))),
      'descriptor.open-at': fallible((wasi, base: Descriptor, _, path: string, how: string[], use: string[]) =>
        files.open(wasi, pathAt(base, path), setOf([...how, ...use])),
      ),
      'descriptor.set-size': fallible(files.resize),
      'descriptor.read': fallible(function* (wasi, file: Descriptor, length: U64, offset: U64) {
        const bytes = yield* files.readAt(wasi, pathFor(file, 'readable'), offset, length)
        return [bytes, bytes.length === 0 && length > 0]
      }),
      'descriptor.write': fallible(function* (wasi, file: Descriptor, bytes: Uint8Array, offset: U64) {
        yield* files.writeAt(wasi, pathFor(file, 'writable'), offset, bytes)
        return bytes.length
      }),
      'descriptor.read-directory': fallible(function* (wasi, folder: Descriptor): Steps<Listing> {
        return { kind: 'listing', entries: (yield* files.list(wasi, folder)).reverse() }
      }),
      'directory-entry-stream.read-directory-entry'(_, { entries }: Listing): Tagged {
        const entry = entries.pop()
        return ok(entry ? { type: TYPES[entry.type], name: entry.name } : null)
      },
      'descriptor.create-directory-at': fallible((wasi, base: Descriptor, path: string) =>
        files.makeFolder(wasi, pathAt(base, path)),
      ),
      'descriptor.remove-directory-at': fallible((wasi, base: Descriptor, path: string) =>
        files.remove(wasi, pathAt(base, path), true),
      ),
      'descriptor.unlink-file-at': fallible((wasi, base: Descriptor, path: string) =>
        files.remove(wasi, pathAt(base, path), false),
      ),
      'descriptor.rename-at': fallible((wasi, base: Descriptor, from: string, newBase: Descriptor, to: string) =>
        files.rename(wasi, pathAt(base, from), pathAt(newBase, to)),
      ),
      'descriptor.advise': done,
      'descriptor.sync': done,
      'descriptor.sync-data': done,
      // The services follow the links that stay inside a mount, so a guest never sees one.
      'descriptor.readlink-at': () => err('invalid'),
      'descriptor.link-at': unsupported,
      'descriptor.symlink-at': unsupported,
      'descriptor.set-times': unsupported,
      'descriptor.set-times-at': unsupported,
    },
  },
}
