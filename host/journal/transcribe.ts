// MessagePack straight into a line as tagged JSON, with no value built on the way. This is most of what recording costs.
import { MAX_DEPTH } from '../wire/limits.ts'
import { text } from '../wire/msgpack-scan.ts'
import type { Batch } from './log-batch.ts'
import { copyBase64, copyEscaped } from './transcribe-bytes.ts'

/** What is not the codec's own spelling of a plain value. It is left to the codec. */
const OTHER = -1

/** Each key is compared with those before it, so a larger map is left to the codec. */
const MAX_KEYS = 64

let bytes: Uint8Array
let view: DataView
let out: Batch

/** Where each key of the maps that are open starts and ends. */
const keys: number[] = []

/**
 * Writes the JSON of a value, if encoding that JSON would give the same bytes again. Otherwise it returns false, and
 * leaves part of a value behind.
 */
export function transcribe(source: Uint8Array, line: Batch): boolean {
  bytes = source
  view = new DataView(source.buffer, source.byteOffset, source.length)
  out = line
  try {
    return value(0, 0, 0) === source.length
  } catch {
    // It is cut short, or a string is not UTF-8.
    return false
  }
}

/** Each of these takes where something starts, and returns where it ends. `held` is how much of `keys` is in use. */
function value(at: number, depth: number, held: number): number {
  const token = view.getUint8(at)
  if (token < 0x80) return literal(token, at + 1)
  if (token < 0x90) return map(at + 1, token - 0x80, depth, held)
  if (token < 0xa0) return array(at + 1, token - 0x90, depth, held)
  if (token < 0xc0) return string(at + 1, token - 0xa0)
  if (token >= 0xe0) return literal(token - 0x100, at + 1)
  switch (token) {
    case 0xc0:
      return literal(null, at + 1)
    case 0xc2:
    case 0xc3:
      return literal(token === 0xc3, at + 1)
    case 0xc4:
      return binary(at + 2, view.getUint8(at + 1))
    case 0xc5:
      return binary(at + 3, atLeast(0x100, view.getUint16(at + 1)))
    case 0xcb: {
      const float = view.getFloat64(at + 1)
      return Number.isFinite(float) && !Number.isInteger(float) ? literal(float, at + 9) : OTHER
    }
    case 0xcc:
      return integer(view.getUint8(at + 1), 0x80, at + 2)
    case 0xcd:
      return integer(view.getUint16(at + 1), 0x100, at + 3)
    case 0xce:
      return integer(view.getUint32(at + 1), 0x1_0000, at + 5)
    case 0xd3: {
      // Such as a time in milliseconds.
      const wide = view.getInt32(at + 1) * 2 ** 32 + view.getUint32(at + 5)
      return Number.isSafeInteger(wide) ? integer(wide, 2 ** 32, at + 9) : OTHER
    }
    case 0xd9:
      return string(at + 2, atLeast(0x20, view.getUint8(at + 1)))
    case 0xda:
      return string(at + 3, atLeast(0x100, view.getUint16(at + 1)))
    case 0xdc:
      return array(at + 3, atLeast(0x10, view.getUint16(at + 1)), depth, held)
    case 0xde:
      return map(at + 3, atLeast(0x10, view.getUint16(at + 1)), depth, held)
    default:
      return OTHER
  }
}

/** The codec writes each number and length in the shortest form that holds it. */
const atLeast = (least: number, number: number): number => (number < least ? OTHER : number)

const integer = (number: number, least: number, end: number): number => (number < least ? OTHER : literal(number, end))

function literal(value: number | boolean | null, end: number): number {
  out.ascii(String(value))
  return end
}

function string(at: number, length: number): number {
  const end = at + length
  if (length === OTHER || end > bytes.length) return OTHER
  const isAscii = copyEscaped(view, at, end, out)
  if (!isAscii) text(bytes.subarray(at, end))
  return end
}

function binary(at: number, length: number): number {
  const end = at + length
  if (length === OTHER || end > bytes.length) return OTHER
  out.ascii('{"$bytes":"')
  copyBase64(view, at, end, out)
  out.ascii('"}')
  return end
}

function array(start: number, length: number, depth: number, held: number): number {
  if (length === OTHER || depth >= MAX_DEPTH) return OTHER
  let at = start
  out.ascii('[')
  for (let index = 0; index < length && at !== OTHER; index++) {
    if (index > 0) out.ascii(',')
    at = value(at, depth + 1, held)
  }
  out.ascii(']')
  return at
}

function map(start: number, length: number, depth: number, held: number): number {
  if (length === OTHER || length > MAX_KEYS || depth >= MAX_DEPTH) return OTHER
  let at = start
  out.ascii('{')
  for (let index = 0; index < length && at !== OTHER; index++) {
    if (index > 0) out.ascii(',')
    at = key(at, held, held + 2 * index)
    out.ascii(':')
    if (at !== OTHER) at = value(at, depth + 1, held + 2 * index + 2)
  }
  out.ascii('}')
  return at
}

/** A key with a `$` may need escaping, and an object would put one that is a number first, or keep one of two alike. */
function key(at: number, first: number, next: number): number {
  const token = view.getUint8(at)
  if ((token < 0xa0 || token >= 0xc0) && token !== 0xd9) return OTHER
  const initial = bytes[at + (token === 0xd9 ? 2 : 1)]
  if (initial === 0x24 || (initial >= 0x30 && initial <= 0x39)) return OTHER
  const end = value(at, 0, 0)
  for (let other = first; other < next; other += 2) {
    if (keys[other + 1] - keys[other] === end - at && alike(keys[other], at, end)) return OTHER
  }
  keys[next] = at
  keys[next + 1] = end
  return end
}

function alike(other: number, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if (bytes[at] !== bytes[other + at - start]) return false
  return true
}
