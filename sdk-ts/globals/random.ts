import { callNow, entries, needHost } from '../runtime/host.ts'
import { bytesOf } from './text.ts'

/** The most that `getRandomValues` gives at once, by the Web Crypto standard. */
const MAX_BYTES = 65_536

const randomBytes = (length: number): Uint8Array => callNow('random.bytes', { length })

/** xoshiro128**. The top level, which has no host, draws from this fixed state. */
const state = Uint32Array.of(0x9e3779b9, 0x243f6a88, 0xb7e15162, 0x6a09e667)
let seededAt = 0

function next(): number {
  const scaled = Math.imul(state[1], 5)
  const shifted = state[1] << 9
  state[2] ^= state[0]
  state[3] ^= state[1]
  state[1] ^= state[2]
  state[0] ^= state[3]
  state[2] ^= shifted
  state[3] = (state[3] << 11) | (state[3] >>> 21)
  return Math.imul((scaled << 7) | (scaled >>> 25), 9)
}

/** `Math.random`. Each call may start from the same snapshot, so each seeds it anew. */
export function random(): number {
  if (seededAt !== entries.count) {
    bytesOf(state).set(randomBytes(state.byteLength))
    seededAt = entries.count
  }
  return ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53
}

export const crypto = {
  getRandomValues<View extends ArrayBufferView>(view: View): View {
    needHost('crypto.getRandomValues')
    const bytes = bytesOf(view)
    if (bytes.length > MAX_BYTES) {
      throw new DOMException(`getRandomValues gives at most ${MAX_BYTES} bytes at once`, 'QuotaExceededError')
    }
    if (bytes.length) bytes.set(randomBytes(bytes.length))
    return view
  },

  randomUUID(): string {
    const bytes = crypto.getRandomValues(new Uint8Array(16))
    bytes[6] = (bytes[6] & 0x0f) | 0x40
    bytes[8] = (bytes[8] & 0x3f) | 0x80
    const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('')
    return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
  },
}
