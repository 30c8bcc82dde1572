import { MAX_DEPTH, MAX_ITEMS, tooDeep, tooManyItems } from './limits.ts'
import { counted, Misfit } from './problem.ts'

/** msgpackr reads longer strings with a TextDecoder that forgives bad UTF-8 and drops a leading byte order mark. */
const SHORT_STRING = 64

/** The seconds either side of 1970 that a Date can hold. */
const MAX_SECONDS = 8.64e12

/** The bytes that follow each token from 0xc0 to 0xdf, where the token alone says how many. */
const FIXED_SIZE = Int8Array.of(0, -1, 0, 0, -1, -1, -1, -1, -1, -1, 4, 8, 1, 2, 4, -1, 1, 2, 4, -1)

const PROTO = Uint8Array.from('__proto__', (letter) => letter.charCodeAt(0))

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

export function text(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes)
  } catch {
    throw new Misfit('a string in UTF-8', 'other bytes')
  }
}

/**
 * One pass over MessagePack that allocates nothing, and that msgpackr's own pass then cannot fail or be led astray by:
 * every length is backed by bytes, the limits hold, and the only extension is the timestamp.
 */
export class Scan {
  /** Holds something that msgpackr would silently change: a `__proto__` key, a byte order mark, or ±2^53. */
  delicate = false
  /** Where the header of each string starts that is too long for its UTF-8 to be checked here. */
  longStrings: number[] | undefined
  /** For each timestamp finer than a millisecond, where its first word is, and that word without the excess. */
  fineTimes: [at: number, word: number][] | undefined
  readonly #bytes: Uint8Array
  readonly #end: number
  #items = 0

  constructor(bytes: Uint8Array, end: number) {
    this.#bytes = bytes
    this.#end = end
    const rest = end - this.#value(0, 0)
    if (rest > 0) throw new Misfit('one MessagePack value', `${counted(rest, 'byte')} after it`)
  }

  /** Checks the value at `at`, and returns where it ends. */
  #value(at: number, depth: number): number {
    const next = this.#skip(at, 1)
    const token = this.#bytes[at] as number
    if (token < 0x80 || token >= 0xe0) return next
    if (token < 0x90) return this.#map(next, token - 0x80, depth)
    if (token < 0xa0) return this.#array(next, token - 0x90, depth)
    if (token < 0xc0) return this.#shortString(next, token - 0xa0)
    const size = token < 0xd4 ? (FIXED_SIZE[token - 0xc0] as number) : -1
    return size < 0 ? this.#sized(token, next, depth) : this.#skip(next, size)
  }

  #sized(token: number, at: number, depth: number): number {
    switch (token) {
      case 0xc4:
      case 0xc5:
      case 0xc6: {
        const width = 1 << (token - 0xc4)
        return this.#skip(at + width, this.#uint(at, width))
      }
      case 0xd9:
      case 0xda:
      case 0xdb:
        return this.#string(at, 1 << (token - 0xd9))
      case 0xdc:
      case 0xdd: {
        const width = 2 << (token - 0xdc)
        return this.#array(at + width, this.#uint(at, width), depth)
      }
      case 0xde:
      case 0xdf: {
        const width = 2 << (token - 0xde)
        return this.#map(at + width, this.#uint(at, width), depth)
      }
      case 0xcf:
      case 0xd3: {
        const high = this.#uint(at, 4)
        if (high === 0x0020_0000 || high === 0xffe0_0000) this.delicate = true
        return this.#skip(at, 8)
      }
      case 0xc7:
      case 0xc8:
      case 0xc9: {
        const width = 1 << (token - 0xc7)
        return this.#timestamp(at + width, this.#uint(at, width))
      }
      case 0xc1:
        throw new Misfit('MessagePack', 'the unused byte 0xc1')
      default:
        return this.#timestamp(at, 1 << (token - 0xd4))
    }
  }

  #array(start: number, length: number, depth: number): number {
    this.#open(start, length, depth)
    let at = start
    let index = 0
    try {
      for (; index < length; index++) at = this.#value(at, depth + 1)
    } catch (error) {
      throw Misfit.under(index, error)
    }
    return at
  }

  #map(start: number, length: number, depth: number): number {
    this.#open(start, length, depth)
    let at = start
    for (let index = 0; index < length; index++) {
      const value = this.#key(at)
      try {
        at = this.#value(value, depth + 1)
      } catch (error) {
        throw Misfit.under(this.#keyName(at, value), error)
      }
    }
    return at
  }

  #open(at: number, length: number, depth: number): void {
    this.#skip(at, length)
    this.#items += length
    if (depth >= MAX_DEPTH) throw tooDeep()
    if (this.#items > MAX_ITEMS) throw tooManyItems()
  }

  #key(at: number): number {
    const next = this.#skip(at, 1)
    const token = this.#bytes[at] as number
    const isString = (token >= 0xa0 && token < 0xc0) || (token >= 0xd9 && token <= 0xdb)
    if (!isString && token >= 0x80 && token < 0xe0 && (token < 0xcc || token > 0xd3)) {
      throw new Misfit('map keys that are strings or integers', `a key of MessagePack type 0x${token.toString(16)}`)
    }
    const end = token >= 0xa0 && token < 0xc0 ? this.#shortString(next, token - 0xa0) : this.#value(at, 0)
    if (end - next >= PROTO.length && this.#bytes[end - 1] === 0x5f && this.#endsInProto(end)) this.delicate = true
    return end
  }

  #endsInProto(end: number): boolean {
    return PROTO.every((byte, index) => this.#bytes[end - PROTO.length + index] === byte)
  }

  /** Only for the path in a refusal. */
  #keyName(at: number, end: number): string {
    const token = this.#bytes[at] as number
    if (token < 0x80) return String(token)
    if (token >= 0xcc && token <= 0xce) return String(this.#uint(at + 1, end - at - 1))
    if (token >= 0xe0 || (token > 0xce && token <= 0xd3)) return '(an integer key)'
    const start = at + 1 + (token < 0xc0 ? 0 : 1 << (token - 0xd9))
    return new TextDecoder().decode(this.#bytes.subarray(start, end))
  }

  #string(at: number, width: number): number {
    const start = at + width
    const length = this.#uint(at, width)
    if (length <= SHORT_STRING) return this.#shortString(start, length)
    if (this.#bytes[start] === 0xef && this.#uint(start, 3) === 0xef_bbbf) this.delicate = true
    this.longStrings ??= []
    this.longStrings.push(at - 1)
    return this.#skip(start, length)
  }

  #shortString(start: number, length: number): number {
    const bytes = this.#bytes
    const end = this.#skip(start, length)
    let bits = 0
    for (let at = start; at < end; at++) bits |= bytes[at] as number
    if (bits >= 0x80 && !isUtf8(bytes, start, end)) throw new Misfit('a string in UTF-8', 'other bytes')
    return end
  }

  #timestamp(at: number, length: number): number {
    const end = this.#skip(at + 1, length)
    const type = this.#bytes[at] as number
    if (type !== 0xff) throw new Misfit('no MessagePack extension but the timestamp', `extension ${(type << 24) >> 24}`)
    if (length === 4) return end
    if (length !== 8 && length !== 12) throw new Misfit('a timestamp of 4, 8 or 12 bytes', counted(length, 'byte'))
    const word = this.#uint(at + 1, 4)
    const shift = length === 8 ? 2 : 0
    const nanoseconds = word >>> shift
    if (nanoseconds % 1e6 > 0) {
      this.fineTimes ??= []
      this.fineTimes.push([at + 1, word - ((nanoseconds % 1e6) << shift)])
    }
    const seconds = length === 8 ? 0 : (this.#uint(at + 5, 4) | 0) * 2 ** 32 + this.#uint(at + 9, 4)
    if (nanoseconds < 1e9 && seconds >= -MAX_SECONDS && seconds + (nanoseconds && 1) <= MAX_SECONDS) return end
    throw new Misfit('a timestamp that a date can hold', 'one out of range')
  }

  #uint(at: number, width: number): number {
    const end = this.#skip(at, width)
    let value = 0
    for (let index = at; index < end; index++) value = (value << 8) | (this.#bytes[index] as number)
    return value >>> 0
  }

  #skip(at: number, length: number): number {
    if (length > this.#end - at) throw new Misfit('a whole MessagePack value', 'one that is cut short')
    return at + length
  }
}

/** The table of well-formed sequences in Unicode, section 3.9. A TextDecoder costs ten times this on a short string. */
function isUtf8(bytes: Uint8Array, start: number, end: number): boolean {
  for (let at = start; at < end; ) {
    const lead = bytes[at++] as number
    if (lead < 0x80) continue
    const last = at + (lead < 0xe0 ? 0 : lead < 0xf0 ? 1 : 2)
    if (lead < 0xc2 || lead > 0xf4 || last >= end) return false
    const second = bytes[at] as number
    if (second < (lead === 0xe0 ? 0xa0 : lead === 0xf0 ? 0x90 : 0x80)) return false
    if (second > (lead === 0xed ? 0x9f : lead === 0xf4 ? 0x8f : 0xbf)) return false
    for (at++; at <= last; at++) if (((bytes[at] as number) & 0xc0) !== 0x80) return false
  }
  return true
}
