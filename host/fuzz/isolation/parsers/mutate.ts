import { isPlain } from '../../../wire/problem.ts'
import type { Random } from '../../random.ts'

/** Edges of a byte, of LEB128 and of MessagePack's lengths. */
const EDGES = [
  [0],
  [1],
  [0x7f],
  [0x80],
  [0xff],
  [0xff, 0xff, 0xff, 0xff, 0x0f],
  [0xff, 0xff, 0x03],
  [0xdd, 0x7f, 0xff, 0xff, 0xff],
  [0x91],
].map((bytes) => Uint8Array.from(bytes))
const MAX_GROWTH = 20_000

/** The bytes with a few changes. `pieces` are put in, sometimes thousands of times over. */
export function mutate(original: Uint8Array, random: Random, pieces: Uint8Array[] = EDGES): Buffer<ArrayBuffer> {
  let bytes = Buffer.from(original)
  for (let left = 1 + random.size(4); left > 0; left--) {
    const at = random.below(bytes.length)
    const piece = random.chance(0.7)
      ? random.pick(pieces)
      : bytes.subarray(random.below(bytes.length)).subarray(0, 1 + random.size(64))
    const [removed, added] = random.oneOf<[number, Uint8Array | number[]]>(
      () => [1, [bytes[at] ^ (1 << random.below(8))]],
      () => [1, [bytes[at] + random.pick([1, -1])]],
      () => [piece.length, piece],
      () => [random.below(2), piece],
      () => [random.size(bytes.length), []],
      () => [0, piece.length ? Buffer.alloc(piece.length * random.size(MAX_GROWTH / piece.length), piece) : []],
    )
    bytes = Buffer.concat([bytes.subarray(0, at), Buffer.from(added), bytes.subarray(at + removed)])
  }
  return bytes
}

export function mutateText(text: string, random: Random, pieces: string[]): string {
  return mutate(Buffer.from(text), random, [
    Buffer.from(random.pick(pieces)),
    Buffer.from(random.pick(pieces)),
  ]).toString()
}

/** The value with one part left out, moved or replaced by what `other` gives. It gets past the syntax, as bytes seldom do. */
export function mutateTree(value: unknown, random: Random, other: () => unknown): unknown {
  const isBranch = Array.isArray(value) || (typeof value === 'object' && value !== null && isPlain(value))
  const entries = isBranch ? Object.entries(value) : []
  if (entries.length === 0 || random.chance(0.05)) return other()
  const at = random.below(entries.length)
  const [key, part] = entries[at]
  if (random.chance(0.1)) entries.splice(at, 1)
  else entries[at] = [key, random.chance(0.1) ? random.pick(entries)[1] : mutateTree(part, random, other)]
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries)
}
