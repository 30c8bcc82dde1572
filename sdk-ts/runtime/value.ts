import { readMsgpack } from './msgpack-read.ts'
import { MAX_DEPTH, writeMsgpack } from './msgpack-write.ts'

/** The contract's `value`. */
export type Encoded = { tag: 'json'; val: string } | { tag: 'msgpack'; val: Uint8Array }

const { parse, stringify } = JSON
const { isArray } = Array
const { values } = Object
const UNSAFE_SQUARED = 2 ** 106

export function decode(encoded: Encoded): unknown {
  return encoded.tag === 'json' ? parse(encoded.val) : readMsgpack(encoded.val)
}

/** JSON, which the engine writes natively, for a value that it holds unchanged. MessagePack for the rest. */
export function encode(value: unknown = null): Encoded {
  return fitJson([value], 0) ? { tag: 'json', val: stringify(value) } : { tag: 'msgpack', val: writeMsgpack(value) }
}

/** This is interpreted for every item of every value, so it is written for few instructions. */
function fitJson(items: unknown[], depth: number): boolean {
  if (depth > MAX_DEPTH) return false
  for (let left = items.length; left--; ) {
    const item = items[left]
    if (typeof item === 'string') continue
    if (typeof item === 'number') {
      // JSON has no NaN, infinity or -0, and from 2^53 it spells a float like an integer with other digits.
      if (item ? item * item < UNSAFE_SQUARED : 1 / item > 0) continue
      return false
    }
    if (typeof item === 'object') {
      if (item === null) continue
      if (item.constructor === Object ? fitJson(values(item), depth + 1) : isArray(item) && fitJson(item, depth + 1))
        continue
      return false
    }
    if (typeof item !== 'boolean' && item !== undefined) return false
  }
  return true
}
