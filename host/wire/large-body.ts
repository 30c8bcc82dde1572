// Saves one copy of a large response: its other fields are encoded into room that was left in front of its body.
import { encode } from './codec.ts'
import { concat } from './concat.ts'

/** For the headers and the URL. */
export const ROOM = 2 ** 17
const LARGE = 2 ** 20
const BIN_32 = 0xc6

const roomy = new WeakSet<object>()

export function bodyOf(pieces: Uint8Array[], length: number): Uint8Array {
  if (length < LARGE) return concat(pieces)
  const body = concat([new Uint8Array(ROOM), ...pieces]).subarray(ROOM)
  roomy.add(body)
  return body
}

/** What `encode` would give, if this is an object whose `body` has its room still unused. */
export function encodeAroundBody(value: unknown): Uint8Array | undefined {
  if (!roomy.delete((value as { body: object } | undefined)?.body as object)) return undefined
  const { body, ...fields } = value as { body: Uint8Array }
  // The last of its bytes is the null, in whose place go the body's type and length.
  const head = encode({ ...fields, body: null }, 'output') as Uint8Array
  if (head.length + 4 > ROOM) return undefined
  const whole = new Uint8Array(body.buffer, ROOM - 4 - head.length)
  whole.set(head)
  whole[head.length - 1] = BIN_32
  new DataView(body.buffer).setUint32(ROOM - 4, body.length)
  return whole
}
