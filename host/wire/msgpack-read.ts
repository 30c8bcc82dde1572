import { Unpackr } from 'msgpackr/unpack'
import { narrow } from './limits.ts'
import { Scan, text } from './msgpack-scan.ts'
import { Misfit } from './problem.ts'

// msgpackr documents 'auto' (a number where that is safe), but its types leave it out.
const quick = new Unpackr({ useRecords: false, copyBuffers: true, int64AsType: 'auto' as 'bigint' })
const literal = new Unpackr({ useRecords: false, mapsAsObjects: false, int64AsType: 'bigint' })

/** msgpackr makes a DataView for each new source. For a small message, a copy into a known one costs less. */
const scratch = new Uint8Array(4096)

/** The value in `bytes`. Nothing in it is a view of them. */
export function readMsgpack(bytes: Uint8Array): unknown {
  const { length } = bytes
  // Never the caller's own view: msgpackr would add a property to it, and copy a Buffer's bytes to a Buffer.
  const source = length > scratch.length ? new Uint8Array(bytes.buffer, bytes.byteOffset, length) : scratch
  if (source === scratch) scratch.set(bytes)
  const { delicate, longStrings, fineTimes } = new Scan(source, length)
  if (!delicate && !fineTimes) {
    const value = quick.unpack(source, length)
    if (!longStrings || !hasReplacement(value)) return value
  }
  const copy = source.slice(0, length)
  // msgpackr adds the nanoseconds as a float, which can round a time up into the next second.
  const words = new DataView(copy.buffer)
  for (const [at, word] of fineTimes ?? []) words.setUint32(at, word)
  return readExactly(copy, longStrings ?? [])
}

/** Bad UTF-8 is read as U+FFFD. Looking for that afterwards is far quicker than checking each byte before. */
function hasReplacement(value: unknown): boolean {
  if (typeof value === 'string') return value.includes('\ufffd')
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return false
  if (Array.isArray(value)) return value.some(hasReplacement)
  for (const key in value) {
    if (hasReplacement(key) || hasReplacement((value as Record<string, unknown>)[key])) return true
  }
  return false
}

/** The slower way, for the rare value that msgpackr would change: it hands over Maps, bigints and raw bytes. */
function readExactly(copy: Uint8Array, longStrings: number[]): unknown {
  const strings = new Set<number>()
  for (const at of longStrings) {
    // str 8, 16 and 32 become bin 8, 16 and 32, and are known again by where their bytes start.
    const kind = (copy[at] as number) - 0xd9
    copy[at] = 0xc4 + kind
    strings.add(at + 1 + (1 << kind))
  }
  const finishAt = (key: string | number, value: unknown): unknown => {
    try {
      return finish(value)
    } catch (error) {
      throw Misfit.under(key, error)
    }
  }
  const finishEntry = ([rawKey, value]: [unknown, unknown]): [string, unknown] => {
    const key = String(finish(rawKey))
    return [key, finishAt(key, value)]
  }
  const finish = (value: unknown): unknown => {
    if (typeof value === 'bigint') return narrow(value)
    if (value instanceof Uint8Array) return strings.has(value.byteOffset) ? text(value) : value.slice()
    if (value instanceof Map) return Object.fromEntries(Array.from(value, finishEntry))
    return Array.isArray(value) ? value.map((item, index) => finishAt(index, item)) : value
  }
  return finish(literal.unpack(copy))
}
