import { concat } from '../../wire/concat.ts'

const REDACTED = '[redacted]'
const NEWLINE = 10

const encoder = new TextEncoder()
const MARK = encoder.encode(REDACTED)

/** Takes exact echoes of secrets out of a response, wherever the network happens to cut it. */
export class Redactor {
  readonly #texts: string[]
  readonly #needles: Uint8Array[]
  readonly #isFirst = new Uint8Array(256)
  readonly #spansLines: boolean
  #held: Uint8Array = new Uint8Array()

  constructor(texts: string[]) {
    // Where one secret starts another, the longer has to be tried first.
    this.#texts = texts.toSorted((a, b) => b.length - a.length)
    this.#needles = texts.map((text) => encoder.encode(text)).sort((a, b) => b.length - a.length)
    for (const [first] of this.#needles) this.#isFirst[first] = 1
    this.#spansLines = texts.some((text) => text.includes('\n'))
  }

  text(text: string): string {
    return this.#texts.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text)
  }

  /**
   * What can be passed on after these bytes, or after `null` for the end. How much is held back does not depend on
   * whether it looks like the start of a secret: that would let a plugin guess one a byte at a time.
   */
  push(next: Uint8Array | null): Uint8Array {
    const bytes = next && this.#held.length ? concat([this.#held, next]) : (next ?? this.#held)
    const lineEnd = this.#spansLines ? 0 : bytes.lastIndexOf(NEWLINE) + 1
    const sure = next ? Math.max(lineEnd, bytes.length - this.#needles[0].length + 1) : bytes.length
    const pieces: Uint8Array[] = []
    let from = 0
    for (let at = 0; at < sure; at++) {
      const length = this.#isFirst[bytes[at]] && this.#matchAt(bytes, at)
      if (!length) continue
      pieces.push(bytes.subarray(from, at), MARK)
      from = at + length
      at = from - 1
    }
    const end = Math.max(from, sure)
    this.#held = Uint8Array.from(bytes.subarray(end))
    return concat([...pieces, bytes.subarray(from, end)])
  }

  #matchAt(bytes: Uint8Array, at: number): number {
    for (const needle of this.#needles) {
      let same = 0
      while (same < needle.length && bytes[at + same] === needle[same]) same++
      if (same === needle.length) return same
    }
    return 0
  }
}
