// Extism knows only bytes. These are the ways between those and values.
import { decode, type Encoded, MAX_VALUE_BYTES } from '../../../wire/codec.ts'
import { stringify } from '../../../wire/json.ts'
import type { GuestMemory } from '../../component/memory.ts'

/** The length of the header of MessagePack's bytes and strings, by its first byte. */
const HEADERS: Record<number, number> = { 196: 2, 197: 3, 198: 5, 217: 2, 218: 3, 219: 5 }
const BIN_32 = 198
const BIN_32_HEADER = 5

/** Bytes and text stay as they are, null is nothing, and any other value is written as JSON. */
export function contentOf(value: unknown): Uint8Array | string {
  if (value === null || value === undefined) return ''
  return typeof value === 'string' || value instanceof Uint8Array ? value : stringify(value)
}

/** `contentOf` for an input, with no copy in between where it is bytes or text already. */
export function inputOf(input: Encoded): Uint8Array | string {
  const header = typeof input === 'string' ? undefined : HEADERS[input[0]]
  return header ? (input as Uint8Array).subarray(header) : contentOf(decode(input, 'input'))
}

/** Bytes of the blocks' memory as a value. The call is over, so its header can go over whatever lies before them. */
export function outputAt(memory: GuestMemory, place: number, length: number): Encoded {
  const start = place - BIN_32_HEADER
  const view = memory.view(start, length + BIN_32_HEADER, 1)
  view.setUint8(start, BIN_32)
  view.setUint32(start + 1, length)
  return memory.bytes(start, Math.min(length, MAX_VALUE_BYTES) + BIN_32_HEADER)
}
