// A puppet is a guest that calls whichever of its imports it is told to, with any arguments. A script tells it.
import type { Random } from '../../random.ts'
import { integer } from '../../values.ts'

/**
 * A puppet's first page. The script lies below `results`, and every address that the host is given to write at lies
 * above. So no call can change the path or the URL that a later one reads.
 */
export const AT = {
  data: 4096,
  junk: 16_128,
  returned: 16_352,
  results: 16_384,
  scratch: 17_408,
  heap: 24_576,
  end: 65_536,
}

/** A call in a script: the import, how often, a bit for each argument that is an earlier result, and 16 arguments. */
export const CALL = { size: 144, times: 4, earlier: 8, args: 16 }
const MAX_CALLS = Math.floor(AT.data / CALL.size) - 1
const FAR = [0x7fff_fff0, 0x8000_0000, 0xffff_fffc, 0xffff_ffff]

/** The result of a call in the same script. */
export interface Earlier {
  at: number
}

export type Argument = number | bigint | Earlier

export class Script {
  readonly bytes = Buffer.alloc(AT.results).fill(0xff, AT.junk, AT.returned)
  readonly random: Random
  readonly #wildness: number
  #calls = 0
  #data = AT.data

  /** `wildness` is the chance that any one argument breaks the rules of the ABI. */
  constructor(random: Random, wildness: number) {
    this.random = random
    this.#wildness = wildness
  }

  /** Whether there is room for several more calls and their data. */
  get hasRoom(): boolean {
    return this.#calls < MAX_CALLS - 6 && this.#data < AT.junk / 2
  }

  get goesWild(): boolean {
    return this.random.chance(this.#wildness)
  }

  call(index: number, args: Argument[], times = 1): Earlier {
    const at = this.#calls * CALL.size
    let earlier = 0
    for (const [place, arg] of args.entries()) {
      if (typeof arg === 'object') earlier |= 1 << place
      this.bytes.writeBigUInt64LE(
        BigInt.asUintN(64, BigInt(typeof arg === 'object' ? arg.at : arg)),
        at + CALL.args + 8 * place,
      )
    }
    for (const [place, word] of [index, times, earlier].entries()) this.bytes.writeUInt32LE(word, at + 4 * place)
    return { at: AT.results + 8 * this.#calls++ }
  }

  /** The address and length of this content. A wild pair points at junk or out of range, and never at part of a URL. */
  span(content: string | Uint8Array): [number, number] {
    const bytes = Buffer.from(content)
    const { random } = this
    if (this.goesWild || this.#data + bytes.length > AT.junk) {
      return random.pick<[number, number]>([
        [AT.junk, 1 + random.below(64)],
        [AT.junk, random.pick(FAR)],
        [random.pick(FAR), 8],
        [AT.junk + 1, 0],
      ])
    }
    const at = this.#data
    this.#data += (bytes.copy(this.bytes, at) + 8) & ~7
    return [at, bytes.length]
  }

  /** The address of these 32-bit words. */
  words(words: number[]): number {
    return this.span(new Uint8Array(Uint32Array.from(words).buffer))[0]
  }

  /** An address for the host to write at. */
  out(): number {
    return this.goesWild ? this.random.pick([AT.scratch + 1, AT.end - 2, ...FAR]) : AT.scratch
  }

  /** A size, an offset or a duration. */
  number(): number | bigint {
    return this.goesWild ? this.random.pick([integer(this.random), ...FAR, 2n ** 63n, -1n]) : this.random.size(4000)
  }

  /** Mostly once, and now and then a flood. */
  times(): number {
    return this.random.chance(0.01) ? 1 + this.random.size(20_000) : 1
  }
}
