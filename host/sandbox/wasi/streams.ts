import type { Steps } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import { clip } from '../../wire/problem.ts'
import type { Tagged } from '../component/abi/value.ts'
import { causeOf, err, type Func, ok, type Part, type Resource, type U64, waits } from './part.ts'
import { alwaysReady } from './poll.ts'
import type { Wasi } from './wasi.ts'

/** The most that one read or write moves, which bounds how long it holds the thread. */
export const MAX_TRANSFER_BYTES = 2 ** 20

export interface Stream extends Resource {
  /** It has failed, and so it is closed. */
  failed?: boolean
}

/** The `error` of `wasi:io`. */
export interface StreamError {
  kind: 'error'
  /** The kind of the stream that failed. */
  of: string
  cause: string
  message: string
}

const CLOSED = err({ tag: 'closed' })

export function* read(wasi: Wasi, stream: Resource, length: U64): Steps<Uint8Array | null> {
  return yield* wasi.behaviourOf(stream).read(wasi, stream as never, Math.min(Number(length), MAX_TRANSFER_BYTES))
}

export function* write(wasi: Wasi, stream: Resource, bytes: Uint8Array): Steps<void> {
  yield* wasi.behaviourOf(stream).write(wasi, stream as never, bytes)
}

/** The result of one operation, where null is the end of the stream. */
function* outcome<T>(stream: Stream, steps: Steps<T | null>): Steps<Tagged> {
  try {
    const value = stream.failed ? null : yield* steps
    return value === null ? CLOSED : ok(value)
  } catch (error) {
    const cause = causeOf(error)
    const val: StreamError = { kind: 'error', of: stream.kind, cause, message: clip((error as Fault).message, 500) }
    stream.failed = true
    return err({ tag: 'last-operation-failed', val })
  }
}

function permitted(length: U64): number {
  if (length <= MAX_TRANSFER_BYTES) return Number(length)
  throw new Fault(
    'too-large',
    `The plugin wrote ${length} bytes at once, and check-write permits ${MAX_TRANSFER_BYTES}.`,
  )
}

/** Start functions print, so these cannot be among the functions that suspend. */
const writing = (bytesOf: (argument: never) => Uint8Array): Func => ({
  waits: false,
  steps: (wasi, stream: Stream, argument: never) => outcome(stream, write(wasi, stream, bytesOf(argument))),
})

const writeBytes = writing((bytes: Uint8Array) => bytes.subarray(0, permitted(bytes.length)))
const writeZeroes = writing((length: U64) => new Uint8Array(permitted(length)))
const readBytes = waits((wasi, stream: Stream, length: U64) => outcome(stream, read(wasi, stream, length)))
const flush: Func = (_, stream: Stream) => (stream.failed ? CLOSED : ok())

function* transfer(wasi: Wasi, from: Stream, length: U64, to?: Stream): Steps<Tagged> {
  const taken = yield* outcome(from, read(wasi, from, length))
  if (taken.tag === 'err') return taken
  const bytes = taken.val as Uint8Array
  const written = to && (yield* outcome(to, write(wasi, to, bytes)))
  return written?.tag === 'err' ? written : ok(bytes.length)
}

const skip = waits(transfer)
const splice = waits((wasi, to: Stream, from: Stream, length: U64) => transfer(wasi, from, length, to))

// Each operation is done by the time it returns, so the blocking form of each is the same function.
export const STREAMS: Part['interfaces'] = {
  'io/error': { 'error.to-debug-string': (_, { message }: StreamError) => message.toWellFormed() },
  'io/streams': {
    'input-stream.read': readBytes,
    'input-stream.blocking-read': readBytes,
    'input-stream.skip': skip,
    'input-stream.blocking-skip': skip,
    'input-stream.subscribe': alwaysReady,
    'output-stream.check-write': (_, stream: Stream) => (stream.failed ? CLOSED : ok(MAX_TRANSFER_BYTES)),
    'output-stream.write': writeBytes,
    'output-stream.blocking-write-and-flush': writeBytes,
    'output-stream.write-zeroes': writeZeroes,
    'output-stream.blocking-write-zeroes-and-flush': writeZeroes,
    'output-stream.flush': flush,
    'output-stream.blocking-flush': flush,
    'output-stream.splice': splice,
    'output-stream.blocking-splice': splice,
    'output-stream.subscribe': alwaysReady,
  },
}
