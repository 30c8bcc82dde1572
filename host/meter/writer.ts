const utf8 = new TextEncoder()

/** A growing buffer that writes the binary format. */
export class Writer {
  length = 0
  #buffer: Uint8Array<ArrayBuffer>

  constructor(capacity = 256) {
    this.#buffer = new Uint8Array(capacity)
  }

  /** A view of what has been written. */
  get written(): Uint8Array<ArrayBuffer> {
    return this.#buffer.subarray(0, this.length)
  }

  byte(byte: number): this {
    this.#reserve(1)
    this.#buffer[this.length++] = byte
    return this
  }

  bytes(source: ArrayLike<number>, start = 0, end = source.length): this {
    this.#reserve(end - start)
    const buffer = this.#buffer
    // Most runs are a few bytes long, and making a view costs more than copying those.
    if (end - start > 64 && source instanceof Uint8Array) buffer.set(source.subarray(start, end), this.length)
    else for (let from = start, to = this.length; from < end; ) buffer[to++] = source[from++]
    this.length += end - start
    return this
  }

  u32(value: number): this {
    let rest = value
    for (; rest > 0x7f; rest >>>= 7) this.byte((rest & 0x7f) | 0x80)
    return this.byte(rest)
  }

  s32(value: number): this {
    let rest = value
    for (; rest < -0x40 || rest >= 0x40; rest >>= 7) this.byte((rest & 0x7f) | 0x80)
    return this.byte(rest & 0x7f)
  }

  /** An instruction with one index. */
  op(opcode: number, index: number): this {
    return this.byte(opcode).u32(index)
  }

  /** Bytes, preceded by their length. */
  sized(bytes: ArrayLike<number>): this {
    return this.u32(bytes.length).bytes(bytes)
  }

  name(text: string): this {
    return this.sized(utf8.encode(text))
  }

  vector<T>(items: readonly T[], write: (item: T, index: number) => void): this {
    this.u32(items.length)
    items.forEach(write)
    return this
  }

  section(id: number, write: (body: Writer) => void): this {
    const body = new Writer()
    write(body)
    return this.byte(id).sized(body.written)
  }

  #reserve(length: number): void {
    if (this.length + length <= this.#buffer.length) return
    const larger = new Uint8Array(Math.max(this.length + length, this.#buffer.length * 2))
    larger.set(this.written)
    this.#buffer = larger
  }
}
