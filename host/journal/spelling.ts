// A guest's fuel depends on the very bytes that it is given, and people want to read them as JSON. So a value under KEY
// stands for what the codec makes of it: MessagePack, or with `KEYAs: "json"` JSON text. Only where that would be other
// bytes, or where the value is too large for its line, does `KEYExact` hold them.
import { decode, type Encoded, encode } from '../wire/codec.ts'
import type { Line, Spelled } from './entries.ts'
import type { Batch } from './log-batch.ts'
import { MAX_INLINE } from './log-format.ts'
import type { LogWriter } from './log-writer.ts'
import { transcribe } from './transcribe.ts'

/** The three fields of one encoded value. */
class Spelling<Key extends string> {
  readonly #key: Key
  readonly #as: `${Key}As`
  readonly #exact: `${Key}Exact`
  readonly #opening: string

  constructor(key: Key) {
    this.#key = key
    this.#as = `${key}As`
    this.#exact = `${key}Exact`
    this.#opening = `,"${key}":`
  }

  /** Adds a value to the line that `log` has begun in `line`. */
  write(log: LogWriter<Line>, line: Batch, encoded: Encoded | undefined): void {
    if (encoded === undefined) return
    const isText = typeof encoded === 'string'
    const isSmall = encoded.length < MAX_INLINE
    if (isSmall && !isText) {
      const { length } = line
      line.ascii(this.#opening)
      if (transcribe(encoded, line)) return
      line.length = length
    }
    const value = isSmall ? readable(encoded) : undefined
    log.field(this.#key, value)
    if (isText && value !== undefined) log.field(this.#as, 'json')
    if (value === undefined || !same(respell(value, isText), encoded)) log.field(this.#exact, encoded)
  }

  read(line: Spelled<Key>): Encoded | undefined {
    const value: unknown = line[this.#key]
    const exact = line[this.#exact] as Encoded | undefined
    if (exact !== undefined && typeof exact !== 'string' && !(exact instanceof Uint8Array)) {
      throw new Error(`its ${this.#exact} is neither text nor bytes`)
    }
    // Where the two disagree, someone has edited the one that can be read.
    if (value === undefined || (exact !== undefined && same(respell(readable(exact)), respell(value)))) return exact
    return encode(value, 'input', line[this.#as] === 'json')
  }
}

export const INPUT = new Spelling('input')
export const META = new Spelling('meta')
export const VALUE = new Spelling('value')
export const DETAILS = new Spelling('details')
export const PAYLOAD = new Spelling('payload')

/** The value, unless a guest sent something that is none. */
export function readable(encoded: Encoded | undefined): unknown {
  try {
    return encoded === undefined ? undefined : decode(encoded, 'input')
  } catch {
    return undefined
  }
}

/** The encoded form of a value, unless it has none, as with some that trusted plugins pass to each other. */
export function respell(value: unknown, preferJson = false): Encoded | undefined {
  try {
    return encode(value, 'input', preferJson)
  } catch {
    return undefined
  }
}

/** From this length on, comparing four bytes at a time pays for the views that it takes. */
const WORTH_A_VIEW = 128

export function same(one: Encoded | undefined, other: Encoded | undefined): boolean {
  if (typeof one !== 'object' || typeof other !== 'object') return one === other
  const { length } = one
  if (length !== other.length) return false
  let at = 0
  if (length >= WORTH_A_VIEW) {
    const ours = new DataView(one.buffer, one.byteOffset, length)
    const theirs = new DataView(other.buffer, other.byteOffset, length)
    while (at + 4 <= length && ours.getInt32(at, true) === theirs.getInt32(at, true)) at += 4
  }
  while (at < length && one[at] === other[at]) at++
  return at === length
}
