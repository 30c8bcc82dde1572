/** Spreads every bit of a word over all the others. */
function scramble(word: number): number {
  const first = Math.imul(word ^ (word >>> 16), 0x85ebca6b)
  const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35)
  return (second ^ (second >>> 16)) >>> 0
}

/**
 * Choices that follow from a seed. Each case has its own, so it can be made again without those before it.
 *
 * @example
 * new Random(seed, index).pick(['inline', 'worker'])
 */
export class Random {
  readonly #key: number
  #counter: number

  constructor(seed: number, index = 0) {
    this.#counter = scramble(seed + 1)
    this.#key = scramble(index ^ 0x2545f491)
  }

  word(): number {
    this.#counter = (this.#counter + 0x9e3779b9) | 0
    return scramble(scramble(this.#counter) ^ this.#key)
  }

  /** From 0 up to, and without, 1. */
  fraction(): number {
    return this.word() / 2 ** 32
  }

  below(bound: number): number {
    return Math.floor(this.fraction() * bound)
  }

  /** From 0 to `most`, with each order of magnitude as likely as the next. */
  size(most: number): number {
    return Math.floor((most + 2) ** this.fraction()) - 1
  }

  chance(probability: number): boolean {
    return this.fraction() < probability
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)]
  }

  /** Runs one of these. */
  oneOf<T>(...makers: (() => T)[]): T {
    return this.pick(makers)()
  }

  list<T>(length: number, make: (index: number) => T): T[] {
    return Array.from({ length }, (_, index) => make(index))
  }

  bytes(length: number): Uint8Array<ArrayBuffer> {
    return new Uint8Array(length).map(() => this.word())
  }
}
