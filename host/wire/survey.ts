import { fits64Bits, MAX_DEPTH, MAX_ITEMS, MAX_VALUE_BYTES, tooDeep, tooManyBytes, tooManyItems } from './limits.ts'
import { describe, isPlain, Misfit } from './problem.ts'

/** Stands in for -0, which msgpackr would pack as the integer 0. */
export class NegativeZero {}

const { hasOwnProperty: owns, toString: tagOf } = Object.prototype

export function uncrossable(value: unknown): Misfit {
  return new Misfit('null, a boolean, a number, a string, bytes, a date, an array or a plain object', describe(value))
}

/**
 * One walk over a value that is about to be encoded. It refuses what cannot cross or is past a limit,
 * and replaces what msgpackr would change. Only the containers above such a replacement are copied.
 */
export class Survey {
  /** Whether JSON holds the value unchanged. */
  fitsJson = true
  /** The bytes of its strings and binaries, at least. */
  bytes = 0
  #items = 0
  readonly packable: unknown

  constructor(value: unknown) {
    try {
      this.packable = this.#visit(value, 0)
    } catch (error) {
      throw (error instanceof Misfit && cycle(value, error.keys)) || error
    }
  }

  #visit(value: unknown, depth: number): unknown {
    if (typeof value === 'string') return this.#string(value)
    if (typeof value === 'number') return (value | 0) === value && value !== 0 ? value : this.#number(value)
    if (typeof value === 'object') {
      if (value === null) return value
      if (value.constructor === Object) return this.#map(value as Record<string, unknown>, depth)
      return this.#object(value, depth)
    }
    if (typeof value === 'boolean') return value
    if (typeof value !== 'bigint') throw uncrossable(value)
    if (!fits64Bits(value)) throw new Misfit('an integer of at most 64 bits', describe(value))
    this.fitsJson = false
    return value
  }

  #string(value: string): string {
    this.#weigh(value.length)
    if (!value.isWellFormed()) throw new Misfit('Unicode text', 'a string with half of a surrogate pair')
    return value
  }

  #number(value: number): unknown {
    if (Number.isSafeInteger(value)) {
      // msgpackr packs a number past 32 bits as a float, which a guest cannot read as an integer.
      if (value > 0xffff_ffff || value < -0x8000_0000) return BigInt(value)
      if (!Object.is(value, -0)) return value
      this.fitsJson = false
      return new NegativeZero()
    }
    // JSON has no NaN or infinity, and spells a large float like an integer.
    if (!(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) this.fitsJson = false
    return value
  }

  #object(value: object, depth: number): unknown {
    if (Array.isArray(value)) return this.#array(value, depth)
    if (value instanceof Uint8Array) {
      this.fitsJson = false
      this.#weigh(value.length)
      return value
    }
    // A `constructor` key, or no prototype. msgpackr goes by both, so it is given a Map.
    if (isPlain(value)) {
      const map = this.#map(value, depth)
      return map === value ? new Map(Object.entries(value)) : map
    }
    // By tag, since a test runner or a frame has classes of its own.
    const tag = tagOf.call(value)
    if (tag === '[object Uint8Array]' && ArrayBuffer.isView(value)) {
      return this.#object(new Uint8Array(value.buffer, value.byteOffset, value.byteLength), depth)
    }
    if (tag !== '[object Date]') throw uncrossable(value)
    const time = Date.prototype.getTime.call(value)
    if (Number.isNaN(time)) throw new Misfit('a valid date', 'an invalid date')
    this.fitsJson = false
    return value.constructor === Date ? value : new Date(time)
  }

  #array(array: unknown[], depth: number): unknown[] {
    if (depth >= MAX_DEPTH) throw tooDeep()
    this.#count(array.length)
    let packable = array
    let index = 0
    try {
      for (; index < array.length; index++) {
        const item = array[index]
        const visited = this.#visit(item, depth + 1)
        if (typeof visited === 'number' || visited === item) continue
        if (packable === array) packable = Array.from(array)
        packable[index] = visited
      }
    } catch (error) {
      throw Misfit.under(index, error)
    }
    return packable
  }

  #map(map: Record<string, unknown>, depth: number): object {
    if (depth >= MAX_DEPTH) throw tooDeep()
    let packable: Map<string, unknown> | undefined
    let key = ''
    try {
      for (key in map) {
        if (!owns.call(map, key)) continue
        const item = map[key]
        if (item === undefined) {
          packable ??= new Map(Object.entries(map))
          packable.delete(key)
          continue
        }
        this.#count(1)
        this.#string(key)
        const visited = this.#visit(item, depth + 1)
        if (typeof visited === 'number' || visited === item) continue
        packable ??= new Map(Object.entries(map))
        packable.set(key, visited)
      }
    } catch (error) {
      throw Misfit.under(key, error)
    }
    return packable ?? map
  }

  #count(items: number): void {
    this.#items += items
    if (this.#items > MAX_ITEMS) throw tooManyItems()
  }

  #weigh(bytes: number): void {
    this.bytes += bytes
    if (this.bytes > MAX_VALUE_BYTES) throw tooManyBytes()
  }
}

/** A cycle runs into a limit like any endless value. It is told apart afterwards, so that only a failure pays. */
function cycle(root: unknown, keys: (string | number)[]): Misfit | undefined {
  const above = new Set<unknown>()
  let value = root
  for (const [index, key] of keys.entries()) {
    above.add(value)
    value = (value as Record<string, unknown>)[key]
    if (!above.has(value)) continue
    const misfit = new Misfit('a value that does not contain itself', 'a cycle')
    misfit.keys.push(...keys.slice(0, index + 1))
    return misfit
  }
}
