import { fromUtf8 } from '../globals/text.ts'

/** The value in MessagePack bytes. They come from the host, which has checked their structure and depth. */
export function readMsgpack(bytes: Uint8Array): unknown {
  return new Reader(bytes).value()
}

/** An integer is a number when that is exact, as it is in the host. */
function narrow(integer: bigint): number | bigint {
  return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer
}

class Reader {
  readonly #bytes: Uint8Array
  readonly #view: DataView
  #at = 0

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength)
  }

  value(): unknown {
    const head = this.#bytes[this.#at++]
    if (head < 0x80) return head
    if (head < 0x90) return this.#map(head & 0x0f)
    if (head < 0xa0) return this.#array(head & 0x0f)
    if (head < 0xc0) return this.#string(head & 0x1f)
    if (head >= 0xe0) return head - 0x100
    if (head >= 0xde) return this.#map(this.#unsigned(2 << (head - 0xde)))
    if (head >= 0xdc) return this.#array(this.#unsigned(2 << (head - 0xdc)))
    if (head >= 0xd9) return this.#string(this.#unsigned(1 << (head - 0xd9)))
    if (head >= 0xd4) return this.#timestamp(1 << (head - 0xd4))
    if (head === 0xd3) return narrow(this.#view.getBigInt64(this.#skip(8)))
    if (head >= 0xd0) return this.#signed(1 << (head - 0xd0))
    if (head === 0xcf) return narrow(this.#view.getBigUint64(this.#skip(8)))
    if (head >= 0xcc) return this.#unsigned(1 << (head - 0xcc))
    if (head === 0xcb) return this.#view.getFloat64(this.#skip(8))
    if (head === 0xca) return this.#view.getFloat32(this.#skip(4))
    if (head >= 0xc7) return this.#timestamp(this.#unsigned(1 << (head - 0xc7)))
    if (head >= 0xc4) return this.#bytes.slice(this.#skip(this.#unsigned(1 << (head - 0xc4))), this.#at)
    return head === 0xc0 ? null : head === 0xc3
  }

  /** Steps over `size` bytes, and returns where they start. */
  #skip(size: number): number {
    this.#at += size
    return this.#at - size
  }

  #unsigned(size: number): number {
    const at = this.#skip(size)
    return size === 1 ? this.#bytes[at] : size === 2 ? this.#view.getUint16(at) : this.#view.getUint32(at)
  }

  #signed(size: number): number {
    const unused = 32 - size * 8
    return (this.#unsigned(size) << unused) >> unused
  }

  #string(size: number): string {
    return fromUtf8(this.#bytes.subarray(this.#skip(size), this.#at))
  }

  #array(length: number): unknown[] {
    const array = []
    for (let index = 0; index < length; index++) array.push(this.value())
    return array
  }

  #map(size: number): object {
    const entries: [string, unknown][] = []
    for (let index = 0; index < size; index++) entries.push([this.value() as string, this.value()])
    // Unlike an assignment, this keeps a `__proto__` key as data.
    return Object.fromEntries(entries)
  }

  /** The one extension that crosses, in its forms of 4, 8 and 12 bytes. */
  #timestamp(size: number): Date {
    if (this.#unsigned(1) !== 0xff) throw new TypeError('The only MessagePack extension that crosses is the timestamp')
    const first = this.#unsigned(4)
    if (size === 4) return new Date(first * 1000)
    const [seconds, nanoseconds] =
      size === 8
        ? [(first & 3) * 2 ** 32 + this.#unsigned(4), first >>> 2]
        : [Number(this.#view.getBigInt64(this.#skip(8))), first]
    return new Date(seconds * 1000 + Math.floor(nanoseconds / 1e6))
  }
}
