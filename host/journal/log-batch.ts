const encoder = new TextEncoder()

/** The room that a batch keeps between writes. It grows for a long line, and shrinks again. */
const USUAL_SIZE = 256 * 1024

/** Lines in UTF-8 that have not been written yet. */
export class Batch {
  bytes: Uint8Array = new Uint8Array(USUAL_SIZE)
  view: DataView = new DataView(this.bytes.buffer)
  length = 0

  /** Makes room for `count` more bytes. */
  reserve(count: number): void {
    if (this.length + count > this.bytes.length) this.#resize(Math.max(this.length + count, 2 * this.bytes.length))
  }

  text(text: string): void {
    this.reserve(3 * text.length)
    this.length += encoder.encodeInto(text, this.bytes.subarray(this.length)).written
  }

  /** For short text that is known to be ASCII, which a loop copies sooner than an encoder is called. */
  ascii(text: string): void {
    this.reserve(text.length)
    const { bytes, length } = this
    for (let at = 0; at < text.length; at++) bytes[length + at] = text.charCodeAt(at)
    this.length += text.length
  }

  /** Any text, as a JSON string. */
  string(text: string): void {
    this.reserve(text.length + 2)
    const { bytes, length } = this
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at)
      if (code < 0x23 || code === 0x5c || code > 0x7e) {
        this.text(JSON.stringify(text))
        return
      }
      bytes[length + 1 + at] = code
    }
    bytes[length] = bytes[length + 1 + text.length] = 0x22
    this.length += text.length + 2
  }

  /** For a whole number from 0 up. */
  integer(value: number): void {
    // Dividing is far quicker within 32 bits.
    const high = value < 1e9 ? 0 : Math.floor(value / 1e9)
    if (high > 0) this.integer(high)
    this.digits((value - high * 1e9) | 0, high > 0 ? 9 : 1)
  }

  /** A whole number below a billion, with zeros in front to make it `width` long. */
  digits(value: number, width: number): void {
    let count = 1
    for (let power = 10; power <= value && count < 9; power *= 10) count++
    count = Math.max(count, width)
    this.reserve(count)
    const { bytes, length } = this
    for (let rest = value | 0, at = length + count - 1; at >= length; at--) {
      const tens = (rest / 10) | 0
      bytes[at] = 0x30 + rest - 10 * tens
      rest = tens
    }
    this.length += count
  }

  clear(): void {
    this.length = 0
    if (this.bytes.length > USUAL_SIZE) this.#resize(USUAL_SIZE)
  }

  #resize(size: number): void {
    const bytes = new Uint8Array(size)
    bytes.set(this.bytes.subarray(0, this.length))
    this.bytes = bytes
    this.view = new DataView(bytes.buffer)
  }
}
