// Values with no schema, leaning toward those that programs get wrong.
import type { Random } from './random.ts'

const NUMBERS = [0, 1, -1, 2, 10, 127, 128, 255, 256, 1000, 65_535, 65_536, 2 ** 31 - 1, 2 ** 31, -(2 ** 31), 2 ** 32]
const FRACTIONS = [0.5, -0.1, 1e-300, 1e300, -1e300, Number.MIN_VALUE]
const STRANGE = [Number.NaN, Infinity, -Infinity, 2n ** 63n - 1n, -(2n ** 63n), 2n ** 64n - 1n]
const ALPHABETS = [
  'ab',
  'abcdefghijklmnopqrstuvwxyz ',
  '0123456789',
  'aé漢😀\u0301',
  '()[]{}<>*_#`"\'\\.,:+-^|$ \n',
].map((letters) => [...letters])
const WORDS = ['', ' ', 'a', '0', '-1', '1e999', 'null', '\0', '\r\n', '\x1b[2J', '\ufeff', '\u202e', 'İß', '%s', '{}']
/** Names that every JavaScript object has, and the tags of JSON. */
export const KEYS = ['__proto__', 'constructor', 'prototype', 'toString', 'length', 'then', '$bytes', '$int', '', 'a']

export function integer(random: Random): number {
  return random.oneOf(
    () => random.below(64),
    () => random.pick(NUMBERS),
    () => random.size(Number.MAX_SAFE_INTEGER - 1) * random.pick([1, -1]) || 0,
  )
}

export const float = (random: Random): number =>
  random.chance(0.3) ? random.pick(FRACTIONS) : integer(random) + random.fraction()

export const date = (random: Random): Date => new Date(random.size(8e15) * random.pick([1, -1]))

/** Text of exactly this many code points. Half of it repeats one piece, which is what makes a parser slow or deep. */
export function letters(random: Random, length: number): string {
  const alphabet = random.chance(0.2) ? ALPHABETS.flat() : random.pick(ALPHABETS)
  const piece = random.list(random.chance(0.5) ? length : 1 + random.below(3), () => random.pick(alphabet))
  return random.list(length, (index) => piece[index % piece.length]).join('')
}

export function text(random: Random, most = 40): string {
  return random.chance(0.3) ? random.pick(random.pick([WORDS, KEYS])) : letters(random, random.size(most))
}

/** Any value that can cross to a plugin. */
export function anyValue(random: Random, depth = 3): unknown {
  if (depth > 0 && random.chance(0.5)) {
    const items = random.list(random.size(6), () => anyValue(random, depth - 1))
    return random.chance(0.5) ? items : Object.fromEntries(items.map((item) => [random.pick(KEYS), item]))
  }
  return random.oneOf<unknown>(
    () => random.pick([null, true, false]),
    () => integer(random),
    () => (random.chance(0.5) ? float(random) : random.pick(STRANGE)),
    () => text(random),
    () => text(random),
    () => (random.chance(0.5) ? random.bytes(random.size(40)) : date(random)),
  )
}
