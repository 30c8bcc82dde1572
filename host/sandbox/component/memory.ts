import { Fault } from '../../wire/fault.ts'
import type { CoreFunction, Guard } from './guard.ts'
import type { Encoding } from './plan.ts'

/** Up to this length, a loop over ASCII beats a call into the text codecs. */
const SHORT_STRING = 32
/** In the `latin1+utf16` encoding, the bit of a length that says UTF-16. */
const UTF16_TAG = 2 ** 31

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })
const encoder = new TextEncoder()
/** Holds an encoded string while the guest allocates its place. The guest can call nothing meanwhile. */
const scratch = new Uint8Array(3 * 2 ** 16)
const NO_BYTES = new Uint8Array(0)
const NO_VIEW = new DataView(NO_BYTES.buffer)

/**
 * A guest's memory, with its allocator and string encoding. Every access is checked, and a bad one throws the Fault
 * `trap`. Pointers and lengths are unsigned: apply `>>> 0` to a core argument before adding an offset to it.
 *
 * @example
 * const name = memory.string(memory.u32(at), memory.u32(at + 4))
 * core(memory.writeString(name), memory.written)
 */
export class GuestMemory {
  /** The length that goes with the pointer from the last `writeString`. In UTF-8 it counts bytes. */
  written = 0
  readonly #guard: Guard
  readonly #encoding: Encoding
  #memory: WebAssembly.Memory | undefined
  #realloc: CoreFunction | undefined
  // Growth detaches these, which makes their length 0, so the bounds check is also the check for growth.
  #bytes: Uint8Array = NO_BYTES
  #view: DataView = NO_VIEW

  constructor(guard: Guard, encoding: Encoding, memory?: WebAssembly.Memory, realloc?: CoreFunction) {
    this.#guard = guard
    this.#encoding = encoding
    this.#memory = memory
    this.#realloc = realloc
  }

  /** For a memory that is made after the imports that use it. Until then, every access is out of bounds. */
  attach(memory?: WebAssembly.Memory, realloc?: CoreFunction): void {
    this.#memory = memory
    this.#realloc = realloc
  }

  u8(pointer: number): number {
    const at = this.#check(pointer, 1)
    return this.#bytes[at]
  }

  u32(pointer: number): number {
    return this.view(pointer, 4, 4).getUint32(pointer >>> 0, true)
  }

  setU8(pointer: number, value: number): void {
    const at = this.#check(pointer, 1)
    this.#bytes[at] = value
  }

  setU32(pointer: number, value: number): void {
    this.view(pointer, 4, 4).setUint32(pointer >>> 0, value, true)
  }

  /** Checks a range and returns a view of the whole memory, which is good until the guest next runs. */
  view(pointer: number, length: number, align: number): DataView {
    if (pointer & (align - 1)) throw trap(`the pointer ${pointer >>> 0}, which is not aligned to ${align} bytes`)
    this.#check(pointer, length)
    return this.#view
  }

  /** A view, not a copy. It is good until the guest next runs, which `alloc` and the `write` methods make it do. */
  bytes(pointer: number, length: number): Uint8Array {
    const at = this.#check(pointer, length >>> 0)
    return this.#bytes.subarray(at, at + (length >>> 0))
  }

  /** Copies bytes to a place that the host has chosen. */
  set(pointer: number, bytes: Uint8Array): void {
    const at = this.#check(pointer, bytes.length)
    this.#bytes.set(bytes, at)
  }

  /** Sets a range to zero. */
  fill(pointer: number, length: number): void {
    const at = this.#check(pointer, length)
    this.#bytes.fill(0, at, at + length)
  }

  /** How many bytes a string of this length takes. */
  stringSize(length: number): number {
    const units = length >>> 0
    if (this.#encoding === 'latin1+utf16') return units >= UTF16_TAG ? 2 * (units - UTF16_TAG) : units
    return this.#encoding === 'utf16' ? 2 * units : units
  }

  string(pointer: number, length: number): string {
    if (this.#encoding !== 'utf8') return this.#wideString(pointer >>> 0, length >>> 0)
    if (length >>> 0 <= SHORT_STRING) {
      let at = this.#check(pointer, length)
      const bytes = this.#bytes
      const codes: number[] = new Array(length)
      let index = 0
      while (index < length && bytes[at] < 0x80) codes[index++] = bytes[at++]
      if (index === length) return String.fromCharCode(...codes)
    }
    const bytes = this.bytes(pointer, length)
    try {
      return utf8.decode(bytes)
    } catch {
      throw trap('a string that is not valid UTF-8')
    }
  }

  /** Has the guest allocate, and checks what it returns. */
  alloc(size: number, align: number): number {
    if (!this.#realloc) throw new Fault('trap', 'The plugin has no cabi_realloc, so no value can be passed to it.')
    const pointer = (this.#guard.confine(this.#realloc, 0, 0, align, size) as number) >>> 0
    this.view(pointer, size, align)
    return pointer
  }

  /** Copies bytes to a new allocation. They must not be a view of this memory. */
  writeBytes(bytes: Uint8Array): number {
    const pointer = this.alloc(bytes.length, 1)
    this.#bytes.set(bytes, pointer)
    return pointer
  }

  /** Copies text to a new allocation, and leaves its length in `written`. */
  writeString(text: string): number {
    if (this.#encoding !== 'utf8') return this.#writeWideString(text)
    const { length } = text
    let ascii = 0
    if (length <= SHORT_STRING) while (ascii < length && text.charCodeAt(ascii) < 0x80) ascii++
    if (ascii === length) {
      const pointer = this.alloc(length, 1)
      const bytes = this.#bytes
      for (let index = 0; index < length; index++) bytes[pointer + index] = text.charCodeAt(index)
      this.written = length
      return pointer
    }
    const fits = 3 * length <= scratch.length
    const bytes = fits ? scratch.subarray(0, encoder.encodeInto(text, scratch).written) : encoder.encode(text)
    this.written = bytes.length
    return this.writeBytes(bytes)
  }

  #wideString(pointer: number, length: number): string {
    const size = this.stringSize(length)
    const view = this.view(pointer, size, 2)
    const step = size === length ? 1 : 2
    // By hand, since what TextDecoder calls latin1 is windows-1252, and not every engine gives it UTF-16.
    let text = ''
    for (let at = pointer, end = pointer + size; at < end; ) {
      const codes: number[] = []
      for (; at < end && codes.length < 4096; at += step)
        codes.push(step === 1 ? view.getUint8(at) : view.getUint16(at, true))
      text += String.fromCharCode(...codes)
    }
    if (!text.isWellFormed()) throw trap('a string that is not valid UTF-16')
    return text
  }

  #writeWideString(text: string): number {
    const { length } = text
    const compact = this.#encoding === 'latin1+utf16'
    const latin1 = compact && !/[\u0100-\uffff]/.test(text)
    const pointer = this.alloc(latin1 ? length : 2 * length, 2)
    for (let index = 0; index < length; index++) {
      if (latin1) this.#bytes[pointer + index] = text.charCodeAt(index)
      else this.#view.setUint16(pointer + 2 * index, text.charCodeAt(index), true)
    }
    this.written = compact && !latin1 ? length + UTF16_TAG : length
    return pointer
  }

  #check(pointer: number, length: number): number {
    const at = pointer >>> 0
    if (at + length >= this.#bytes.length) this.#refresh(at, length)
    return at
  }

  #refresh(at: number, length: number): void {
    if (this.#memory) {
      this.#bytes = new Uint8Array(this.#memory.buffer)
      this.#view = new DataView(this.#memory.buffer)
    }
    const size = this.#bytes.length
    if (at + length > size) throw trap(`${length} bytes at ${at}, which is out of bounds: its memory has ${size} bytes`)
  }
}

/** The fault for a guest that hands over something that the canonical ABI forbids. */
export function trap(what: string): Fault {
  return new Fault('trap', `The plugin passed ${what}.`)
}
