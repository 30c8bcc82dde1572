// The two loops through which nearly every recorded byte goes. Both move a word at a time.
import type { Batch } from './log-batch.ts'

const ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/'

/** The two characters for each twelve bits. */
const PAIRS = Uint16Array.from({ length: 4096 }, (_, bits) => {
  return ALPHABET.charCodeAt(bits >> 6) | (ALPHABET.charCodeAt(bits & 63) << 8)
})

const ESCAPES = Array.from({ length: 0x5d }, (_, byte) => JSON.stringify(String.fromCharCode(byte)).slice(1, -1))
const [QUOTE, BACKSLASH] = [0x22, 0x5c]
const HIGH_BITS = 0x8080_8080 | 0

export function copyBase64(source: DataView, start: number, end: number, out: Batch): void {
  out.reserve(2 * (end - start) + 4)
  const { view } = out
  const pairs = PAIRS
  let to = out.length
  let at = start
  for (; at + 12 <= end; at += 12, to += 16) {
    const a = source.getInt32(at)
    const b = source.getInt32(at + 4)
    const c = source.getInt32(at + 8)
    view.setInt32(to, quad(pairs, a >>> 8), true)
    view.setInt32(to + 4, quad(pairs, (a << 16) | (b >>> 16)), true)
    view.setInt32(to + 8, quad(pairs, (b << 8) | (c >>> 24)), true)
    view.setInt32(to + 12, quad(pairs, c), true)
  }
  for (; at < end; at += 3, to += 4) {
    let bits = 0
    for (let next = at; next < at + 3; next++) bits = (bits << 8) | (next < end ? source.getUint8(next) : 0)
    view.setInt32(to, quad(pairs, bits), true)
  }
  for (; at > end; at--) view.setUint8(to - (at - end), 0x3d)
  out.length = to
}

/** The four characters for the low three bytes of a word. */
function quad(pairs: Uint16Array, bits: number): number {
  return pairs[(bits >>> 12) & 4095] | (pairs[bits & 4095] << 16)
}

/** Writes bytes as a JSON string, and returns whether they were all ASCII. */
export function copyEscaped(source: DataView, start: number, end: number, out: Batch): boolean {
  out.reserve(6 * (end - start) + 2)
  const { view } = out
  let to = out.length
  let seen = 0
  view.setUint8(to++, QUOTE)
  for (let at = start; at < end; ) {
    for (; at + 4 <= end; at += 4, to += 4) {
      const word = source.getInt32(at, true)
      if (needsEscape(word)) break
      seen |= word
      view.setInt32(to, word, true)
    }
    if (at === end) break
    const byte = source.getUint8(at++)
    seen |= byte
    if (byte >= 0x20 && byte !== QUOTE && byte !== BACKSLASH) view.setUint8(to++, byte)
    else for (let index = 0; index < ESCAPES[byte].length; index++) view.setUint8(to++, ESCAPES[byte].charCodeAt(index))
  }
  view.setUint8(to++, QUOTE)
  out.length = to
  return (seen & HIGH_BITS) === 0
}

/** Subtracting from all four bytes at once borrows into the high bit of any that is below a space, or has become 0. */
function needsEscape(word: number): boolean {
  const borrows = (word - 0x2020_2020) | ((word ^ 0x2222_2222) - 0x0101_0101) | ((word ^ 0x5c5c_5c5c) - 0x0101_0101)
  return (borrows & ~word & HIGH_BITS) !== 0
}
