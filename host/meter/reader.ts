import { MeterError } from './error.ts'

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

/**
 * A cursor over the binary format that core modules and components share. It never reads past its end: malformed
 * input throws a `MeterError`. Positions count from the start of `bytes`, in nested readers too.
 *
 * @example
 * for (const { id, body } of new Reader(bytes, 8).sections()) if (id === 0) console.log(body.name())
 */
export class Reader {
  readonly bytes: Uint8Array
  readonly end: number
  position: number

  constructor(bytes: Uint8Array, position = 0, end = bytes.length) {
    this.bytes = bytes
    this.position = position
    this.end = end
  }

  get done(): boolean {
    return this.position >= this.end
  }

  /** The next byte, without moving. */
  peek(): number {
    if (this.position >= this.end) this.fail('it ends too early')
    return this.bytes[this.position]
  }

  byte(): number {
    const byte = this.peek()
    this.position++
    return byte
  }

  /** An unsigned LEB128 integer of at most 32 bits. */
  u32(): number {
    let value = 0
    for (let shift = 0; ; shift += 7) {
      const byte = this.byte()
      if (shift === 28 && byte > 0x0f) this.fail('an integer is too large')
      value |= (byte & 0x7f) << shift
      if (byte < 0x80) return value >>> 0
    }
  }

  /** A signed LEB128 integer of at most 33 bits: an i32 constant, or a type that is either a code or an index. */
  s33(): number {
    let value = 0
    for (let scale = 1; scale <= 2 ** 28; scale *= 128) {
      const byte = this.byte()
      value += (byte & 0x7f) * scale
      if (byte < 0x80) return byte & 0x40 ? value - scale * 128 : value
    }
    return this.fail('an integer is too large')
  }

  /** Moves past a LEB128 integer of any width. */
  skipInteger(): void {
    while (this.byte() >= 0x80);
  }

  skip(length: number): void {
    if (length > this.end - this.position) this.fail('it ends too early')
    this.position += length
  }

  /** A view of the next `length` bytes, or of all that are left. */
  take(length = this.end - this.position): Uint8Array {
    this.skip(length)
    return this.bytes.subarray(this.position - length, this.position)
  }

  /** A reader over a run of bytes that is preceded by its length. */
  sized(): Reader {
    const length = this.u32()
    this.skip(length)
    return new Reader(this.bytes, this.position - length, this.position)
  }

  name(): string {
    const bytes = this.take(this.u32())
    try {
      return utf8.decode(bytes)
    } catch {
      return this.fail('a name is not UTF-8')
    }
  }

  /** A count, then that many items. Each item takes at least a byte, so a forged count allocates nothing. */
  vector<T>(item: (index: number) => T): T[] {
    const count = this.u32()
    if (count > this.end - this.position) this.fail('a list is longer than its section')
    const items: T[] = []
    for (let index = 0; index < count; index++) items.push(item(index))
    return items
  }

  /** Each section from here to the end. */
  *sections(): Generator<{ id: number; body: Reader }> {
    while (!this.done) yield { id: this.byte(), body: this.sized() }
  }

  fail(reason: string): never {
    throw new MeterError(`The binary is malformed at byte ${this.position}: ${reason}. Build it again.`)
  }
}
