import { toUtf8 } from '../globals/text.ts'

/** The host takes no deeper value. Stopping here also ends the walk round a cycle. */
export const MAX_DEPTH = 128

/** A value as MessagePack. What cannot cross is a TypeError that gives its path. */
export function writeMsgpack(value: unknown): Uint8Array {
  const writer = new Writer()
  writer.value(value)
  return writer.written()
}

class Writer {
  #bytes = new Uint8Array(256)
  #view = new DataView(this.#bytes.buffer)
  #length = 0
  /** The keys that lead to the value being written, and the containers that they are in. */
  readonly #keys: (string | number)[] = []
  readonly #containers: object[] = []

  written(): Uint8Array {
    return this.#bytes.subarray(0, this.#length)
  }

  value(value: unknown): void {
    if (typeof value === 'string') this.#string(value)
    else if (typeof value === 'number') this.#number(value)
    else if (value === null || value === undefined) this.#head(0xc0, 0)
    else if (typeof value === 'boolean') this.#head(value ? 0xc3 : 0xc2, 0)
    else if (typeof value === 'bigint') this.#integer(value)
    else if (typeof value === 'object') this.#object(value)
    else this.#refuse(`a ${typeof value}`)
  }

  #object(value: object & { toJSON?: unknown }): void {
    if (value instanceof Uint8Array) this.#sized(0xc6, value)
    else if (value instanceof Date) this.#date(value.getTime())
    else if (typeof value.toJSON === 'function') this.value(value.toJSON())
    else if (Array.isArray(value)) this.#container(value, 0xdd, [...value.keys()])
    else if (OPAQUE.some((kind) => value instanceof kind)) this.#refuse(`an instance of ${value.constructor.name}`)
    else {
      const keys = Object.keys(value).filter((key) => value[key as keyof object] !== undefined)
      this.#container(value, 0xdf, keys)
    }
  }

  #container(container: object, head: number, keys: (string | number)[]): void {
    if (this.#containers.includes(container)) this.#refuse('a value that contains itself')
    if (this.#containers.length === MAX_DEPTH) this.#refuse(`more than ${MAX_DEPTH} levels of nesting`)
    this.#count(head, keys.length)
    const depth = this.#containers.push(container) - 1
    for (const key of keys) {
      this.#keys[depth] = key
      if (typeof key === 'string') this.#string(key)
      this.value(container[key as keyof object])
    }
    this.#keys.length = this.#containers.length = depth
  }

  #string(text: string): void {
    if (!text.isWellFormed()) this.#refuse('a string with half of a surrogate pair')
    this.#sized(0xdb, toUtf8(text))
  }

  #number(number: number): void {
    if (!Number.isSafeInteger(number) || Object.is(number, -0)) {
      const at = this.#head(0xcb, 8)
      this.#view.setFloat64(at, number)
    } else if (number >= -32 && number < 0x80) this.#head(number & 0xff, 0)
    else if (number > 0 && number < 2 ** 32) this.#count(0xce, number)
    else this.#integer(BigInt(number))
  }

  #integer(integer: bigint): void {
    if (integer < -(2n ** 63n) || integer >= 2n ** 64n) this.#refuse('an integer of more than 64 bits')
    const at = this.#head(integer < 0 ? 0xd3 : 0xcf, 8)
    this.#view.setBigInt64(at, integer)
  }

  #date(time: number): void {
    if (Number.isNaN(time)) this.#refuse('an invalid date')
    const seconds = Math.floor(time / 1000)
    const at = this.#head(0xc7, 14)
    this.#bytes.set([12, 0xff], at)
    this.#view.setUint32(at + 2, (time - seconds * 1000) * 1e6)
    this.#view.setBigInt64(at + 6, BigInt(seconds))
  }

  /** `head32` starts the 32-bit form of a count. In every family the 16-bit form is the byte before it. */
  #count(head32: number, count: number): void {
    const short = count < 2 ** 16
    const at = short ? this.#head(head32 - 1, 2) : this.#head(head32, 4)
    if (short) this.#view.setUint16(at, count)
    else this.#view.setUint32(at, count)
  }

  #sized(head32: number, bytes: Uint8Array): void {
    this.#count(head32, bytes.length)
    const at = this.#reserve(bytes.length)
    this.#bytes.set(bytes, at)
  }

  /** Writes a first byte, and returns the place of `size` more. */
  #head(byte: number, size: number): number {
    const at = this.#reserve(1 + size)
    this.#bytes[at] = byte
    return at + 1
  }

  /** May replace the buffer and its view, so neither can be read before this is called. */
  #reserve(size: number): number {
    const at = this.#length
    this.#length += size
    if (this.#length > this.#bytes.length) {
      const larger = new Uint8Array(Math.max(this.#length + 256, this.#bytes.length * 2))
      larger.set(this.#bytes)
      this.#bytes = larger
      this.#view = new DataView(larger.buffer)
    }
    return at
  }

  #refuse(what: string): never {
    const path = this.#keys.map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('')
    throw new TypeError(
      `${path ? `The value at ${path}` : 'The value'} cannot leave the plugin: it is ${what}. ` +
        'Use null, booleans, numbers, bigints, strings, Uint8Arrays, dates, arrays and plain objects.',
    )
  }
}

/** Kinds of object whose content is not in their properties, which would lose it if they crossed as maps. */
const OPAQUE = [
  Map,
  Set,
  WeakMap,
  WeakSet,
  RegExp,
  Error,
  Promise,
  ArrayBuffer,
  DataView,
  Object.getPrototypeOf(Uint8Array) as Uint8ArrayConstructor,
]
