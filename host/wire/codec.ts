import { readJson } from './json-text.ts'
import { MAX_VALUE_BYTES, tooManyBytes } from './limits.ts'
import { readMsgpack } from './msgpack-read.ts'
import { writeMsgpack } from './msgpack-write.ts'
import { Misfit, type Side } from './problem.ts'
import { Survey } from './survey.ts'

export { MAX_VALUE_BYTES, type Side }

/** The two cases of the contract's `value`: MessagePack bytes, or plain JSON text. */
export type Encoded = Uint8Array | string

/**
 * A value as it crosses to a guest. The bytes are never overwritten.
 * With `preferJson` it is JSON text, if JSON holds it unchanged.
 *
 * @example
 * encode({ n: 1 }, 'input', true) // '{"n":1}'
 * encode({ n: Number.NaN }, 'input', true) // bytes
 */
export function encode(value: unknown, side: Side, preferJson = false): Encoded {
  try {
    const survey = new Survey(value ?? null)
    if (preferJson && survey.fitsJson) {
      const text = JSON.stringify(value ?? null)
      if (fits(text)) return text
    }
    const bytes = writeMsgpack(survey.packable)
    if (!fits(bytes)) throw tooManyBytes()
    return bytes
  } catch (error) {
    throw Misfit.fault(error, side)
  }
}

/**
 * The value that a guest sent. The bytes may be a view of its memory: nothing in the result refers to them.
 *
 * @example
 * decode(Uint8Array.of(0x92, 1, 2), 'output') // [1, 2]
 */
export function decode(encoded: Encoded, side: Side): unknown {
  try {
    if (!fits(encoded)) throw tooManyBytes()
    if (typeof encoded !== 'string') return readMsgpack(encoded)
    const value = readJson(encoded)
    // JSON can spell half of a surrogate pair. A survey finds it, and names its path.
    if (/\\u[dD]/.test(encoded) || !encoded.isWellFormed()) new Survey(value)
    return value
  } catch (error) {
    throw Misfit.fault(error, side)
  }
}

function fits(encoded: Encoded): boolean {
  return (
    encoded.length * 3 <= MAX_VALUE_BYTES || (encoded.length <= MAX_VALUE_BYTES && sizeOf(encoded) <= MAX_VALUE_BYTES)
  )
}

const encoder = new TextEncoder()
const window = new Uint8Array(16_384)

/** The bytes that an encoded value takes in a guest's memory. */
export function sizeOf(encoded: Encoded): number {
  if (typeof encoded !== 'string') return encoded.length
  let size = 0
  for (let at = 0; at < encoded.length; ) {
    const { read, written } = encoder.encodeInto(encoded.slice(at), window)
    at += read
    size += written
  }
  return size
}
