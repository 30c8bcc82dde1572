import { readMsgpack } from './msgpack-read.ts'
import { OPAQUE, writeMsgpack } from './msgpack-write.ts'

/** The contract's `value`. */
export type Encoded = { tag: 'json'; val: string } | { tag: 'msgpack'; val: Uint8Array }

const { parse, stringify } = JSON

// Walking a value in the interpreter, to see whether JSON can hold it, costs more than writing the JSON. But the engine
// asks each object for `toJSON` as it writes, so the kinds that JSON would spoil can speak up, at no cost to the rest.
let trying = false

for (const { prototype } of [...OPAQUE, Function, Date]) {
  const usual = (prototype as Partial<Date>).toJSON
  Object.defineProperty(prototype, 'toJSON', {
    configurable: true,
    get(): unknown {
      if (trying) throw prototype
      return usual
    },
    set(value: unknown): void {
      Object.defineProperty(this, 'toJSON', { value, configurable: true, enumerable: true, writable: true })
    },
  })
}

export function decode(encoded: Encoded): unknown {
  return encoded.tag === 'json' ? parse(encoded.val) : readMsgpack(encoded.val)
}

/** JSON, which the engine writes natively, for a value that it holds. MessagePack for the rest. */
export function encode(value: unknown): Encoded {
  const text = value === undefined || value === null ? 'null' : asJson(value)
  return text === undefined ? encodeExactly(value) : { tag: 'json', val: text }
}

/** Also keeps the sign of a zero, which `encode` could see only by a walk. */
export function encodeExactly(value: unknown): Encoded {
  return { tag: 'msgpack', val: writeMsgpack(value) }
}

function asJson(value: unknown): string | undefined {
  trying = true
  try {
    const text = stringify(value)
    // NaN and the infinities are written as null, so only a text with a null can have lost one.
    return text.includes('null') && !allFinite(value) ? undefined : text
  } catch {
    // A bigint, a cycle or one of the kinds above. The other writer takes it, or says where the trouble is.
    return undefined
  } finally {
    trying = false
  }
}

function allFinite(value: unknown): boolean {
  if (typeof value === 'number') return value - value === 0
  if (typeof value !== 'object' || value === null) return true
  return (Array.isArray(value) ? value : Object.values(value)).every(allFinite)
}
