// A loop over bytes is interpreted, and costs many times the fuel of the engine's own routines. So UTF-8 is made of
// those, by way of strings with one character for each byte.

interface Base64 {
  fromBase64(text: string): Uint8Array<ArrayBuffer>
  toBase64(): string
}

const binaryOf = (bytes: Uint8Array): string => atob((bytes as unknown as Base64).toBase64())
const textOf = (binary: string): string => decodeURIComponent(escape(binary))

export function toUtf8(text: string): Uint8Array<ArrayBuffer> {
  return (Uint8Array as unknown as Base64).fromBase64(btoa(unescape(encodeURIComponent(text.toWellFormed()))))
}

/** Throws if the bytes are not UTF-8. */
export function fromUtf8(bytes: Uint8Array): string {
  return textOf(binaryOf(bytes))
}

/** A view of the same memory. */
export function bytesOf(source: ArrayBufferLike | ArrayBufferView): Uint8Array {
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength)
  if (source instanceof ArrayBuffer) return new Uint8Array(source)
  throw new TypeError('Expected an ArrayBuffer or a typed array')
}

// Table 3-7 of the Unicode standard: the first two bytes of each well-formed sequence of three and of four.
const TAIL = '[\x80-\xbf]'
const OF_THREE = `(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef]${TAIL})`
const OF_FOUR = `(?:\xf0[\x90-\xbf]|\xf4[\x80-\x8f]|[\xf1-\xf3]${TAIL})`
const WHOLE = `[\xc2-\xdf]${TAIL}|${OF_THREE}${TAIL}|${OF_FOUR}${TAIL}{2}`
const CUT_SHORT = `${OF_FOUR}${TAIL}?|${OF_THREE}|[\xc2-\xf4]`
const SEQUENCES = new RegExp(`(${WHOLE})|${CUT_SHORT}|[\x80-\xff]`, 'g')
const UNFINISHED = new RegExp(`(?:${CUT_SHORT})$`)
const REPLACEMENT = '\xef\xbf\xbd'

export class TextEncoder {
  readonly encoding = 'utf-8'

  encode(text = ''): Uint8Array {
    return toUtf8(String(text))
  }

  encodeInto(text: string, target: Uint8Array): { read: number; written: number } {
    // No more characters fit than bytes. One more keeps a surrogate pair at the edge whole.
    const bytes = toUtf8(text.slice(0, target.length + 1))
    let written = Math.min(bytes.length, target.length)
    while ((bytes[written] & 0xc0) === 0x80) written--
    const fitting = bytes.subarray(0, written)
    target.set(fitting)
    return { read: fromUtf8(fitting).length, written }
  }
}

export class TextDecoder {
  readonly encoding = 'utf-8'
  readonly fatal: boolean
  readonly ignoreBOM: boolean
  /** The start of a character that the next chunk of a stream will finish. */
  #held = ''
  #started = false

  constructor(label = 'utf-8', { fatal = false, ignoreBOM = false } = {}) {
    if (!/^\s*utf-?8\s*$/i.test(label)) throw new RangeError(`A plugin's TextDecoder reads only UTF-8, not ${label}`)
    this.fatal = fatal
    this.ignoreBOM = ignoreBOM
  }

  decode(input: ArrayBufferLike | ArrayBufferView = new Uint8Array(), { stream = false } = {}): string {
    const binary = this.#held + binaryOf(bytesOf(input))
    this.#held = (stream && UNFINISHED.exec(binary.slice(-3))?.[0]) || ''
    const text = this.#text(binary.slice(0, binary.length - this.#held.length))
    const dropBom = !this.#started && !this.ignoreBOM && text[0] === '\ufeff'
    this.#started = stream && (this.#started || text !== '')
    return dropBom ? text.slice(1) : text
  }

  #text(binary: string): string {
    try {
      return textOf(binary)
    } catch (error) {
      if (!(error instanceof URIError)) throw error
      if (this.fatal) throw new TypeError('The bytes are not valid UTF-8')
      return textOf(binary.replace(SEQUENCES, (_, whole) => whole ?? REPLACEMENT))
    }
  }
}
