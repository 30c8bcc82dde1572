// The bytes of a message: a head, and then a value. They are encoded apart, so the value has all of its own limits.
import { type Awaitable, after } from '../wire/awaitable.ts'
import { decode } from '../wire/codec.ts'
import type { Blobs } from './blobs.ts'
import { foreign } from './faults.ts'
import { bytesOf, checked, NOTICE, type Notice, TERMS, type Terms } from './messages.ts'

/** What became of a request. One that was `declined` has not run. */
const ENDINGS = ['value', 'fault', 'progress', 'working', 'declined'] as const

export interface Reply {
  kind: (typeof ENDINGS)[number]
  fuel: number
  memory: number
}

export interface Request {
  terms: Terms
  traceId: string
  /** The time that is left. Clocks differ, so no moment is sent. */
  ms: number
}

/** A request begins with its time, and the lengths of its trace's id and of its terms. */
const REQUEST_BYTES = 8 + 4 + 4
const REPLY_BYTES = 1 + 8 + 8

/** Most calls have the terms of an earlier one, and to encode and check those anew would cost more than the call. */
const MAX_KNOWN = 1000
const MAX_KNOWN_BYTES = 512
const written = new Map<string, Uint8Array>()
const read = new Map<string, Terms>()

function remember<T>(known: Map<string, T>, key: string, value: T): T {
  if (known.size === MAX_KNOWN) known.clear()
  known.set(key, value)
  return value
}

const isPlain = (terms: Terms): boolean => !!terms.id && Object.keys(terms).length === 3

function bytesOfTerms(terms: Terms): Uint8Array {
  if (!isPlain(terms)) return bytesOf(terms)
  const key = `${terms.id} ${terms.caller} ${terms.depth}`
  return written.get(key) ?? remember(written, key, bytesOf(terms))
}

function termsIn(bytes: Buffer, start: number, end: number): Terms {
  const key = end - start <= MAX_KNOWN_BYTES && bytes.toString('latin1', start, end)
  const known = key && read.get(key)
  if (known) return known
  const terms = checked(TERMS, decode(bytes.subarray(start, end), 'input'))
  return key && isPlain(terms) ? remember(read, key, terms) : terms
}

function viewOf(data: Uint8Array, least: number): Buffer {
  if (data.length < least) throw foreign()
  return Buffer.from(data.buffer, data.byteOffset, data.length)
}

function amountAt(bytes: Buffer, at: number): number {
  const amount = bytes.readDoubleBE(at)
  if (amount >= 0) return amount
  throw foreign()
}

export function writeRequest({ terms, traceId, ms }: Request, value: Uint8Array, blobs: Blobs): Awaitable<Uint8Array> {
  const bytes = bytesOfTerms(terms)
  const start = REQUEST_BYTES + Buffer.byteLength(traceId)
  return after(blobs.wrap(value, start + bytes.length), (whole) => {
    whole.writeDoubleBE(ms)
    whole.writeUInt32BE(whole.write(traceId, REQUEST_BYTES, start - REQUEST_BYTES), 8)
    whole.writeUInt32BE(bytes.length, 12)
    whole.set(bytes, start)
    return whole
  })
}

export function readRequest(data: Uint8Array): [Request, wrapped: Uint8Array] {
  const bytes = viewOf(data, REQUEST_BYTES)
  const start = REQUEST_BYTES + bytes.readUInt32BE(8)
  const end = start + bytes.readUInt32BE(12)
  const traceId = bytes.toString('utf8', REQUEST_BYTES, start)
  return [{ terms: termsIn(bytes, start, end), traceId, ms: amountAt(bytes, 0) }, data.subarray(end)]
}

export function writeReply({ kind, fuel, memory }: Reply, value: Uint8Array, blobs: Blobs): Awaitable<Uint8Array> {
  return after(blobs.wrap(value, REPLY_BYTES), (whole) => {
    whole[0] = ENDINGS.indexOf(kind)
    whole.writeDoubleBE(fuel, 1)
    whole.writeDoubleBE(memory, 9)
    return whole
  })
}

export function readReply(data: Uint8Array): [Reply, wrapped: Uint8Array] {
  const bytes = viewOf(data, REPLY_BYTES)
  const kind = ENDINGS[bytes[0]]
  if (!kind) throw foreign()
  return [{ kind, fuel: amountAt(bytes, 1), memory: amountAt(bytes, 9) }, data.subarray(REPLY_BYTES)]
}

export function writeNotice(notice: Notice, payload: Uint8Array, blobs: Blobs): Awaitable<Uint8Array> {
  const bytes = bytesOf(notice)
  return after(blobs.wrap(payload, 4 + bytes.length), (whole) => {
    whole.set(bytes, whole.writeUInt32BE(bytes.length))
    return whole
  })
}

export function readNotice(data: Uint8Array): [Notice, wrapped: Uint8Array] {
  const end = 4 + viewOf(data, 4).readUInt32BE()
  return [checked(NOTICE, decode(data.subarray(4, end), 'input')), data.subarray(end)]
}
