import { Fault } from '../../wire/fault.ts'
import { MAX_VALUE_BYTES } from '../../wire/limits.ts'
import type { Part, U64 } from './part.ts'
import type { Wasi } from './wasi.ts'

/** As much as `random.bytes` gives at once. */
const PIECE = 65_536

export function randomBytes(wasi: Wasi, length: U64): Uint8Array {
  if (length > MAX_VALUE_BYTES) {
    throw new Fault('too-large', `The plugin asked for over ${MAX_VALUE_BYTES / 2 ** 20} MiB of random bytes at once.`)
  }
  const bytes = new Uint8Array(Number(length))
  for (let at = 0; at < bytes.length; at += PIECE) {
    bytes.set(wasi.ask<Uint8Array>('random.bytes', { length: Math.min(PIECE, bytes.length - at) }), at)
  }
  return bytes
}

const randomU64 = (wasi: Wasi): bigint => new DataView(randomBytes(wasi, 8).buffer).getBigUint64(0, true)

export const RANDOM: Part['interfaces'] = {
  'random/random': { 'get-random-bytes': randomBytes, 'get-random-u64': randomU64 },
  'random/insecure': { 'get-insecure-random-bytes': randomBytes, 'get-insecure-random-u64': randomU64 },
  'random/insecure-seed': { 'insecure-seed': (wasi) => [randomU64(wasi), randomU64(wasi)] },
}
