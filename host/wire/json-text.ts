import { fits64Bits, MAX_DEPTH, MAX_ITEMS, tooDeep, tooManyItems } from './limits.ts'
import { clip, Misfit } from './problem.ts'

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y
/** With no exponent and at most 15 digits before the point, a number is well within a double's range. */
const MODEST_NUMBER = /-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?![\d.eE])/y
const WORD = /true|false|null/y
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids exactly these in a string
const STRING_PART = /[^"\\\0-\x1f]+|\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y

export interface JsonLimits {
  depth: number
  items: number
}

/**
 * `JSON.parse`, except that limits are checked before anything is built, an integer keeps all its digits,
 * and a mistake is placed by line and column on every engine.
 */
export function readJson(text: string, limits: JsonLimits = { depth: MAX_DEPTH, items: MAX_ITEMS }): unknown {
  let integers: number[]
  let value: unknown
  try {
    integers = new JsonScan(text, limits, false).wideIntegers
    value = JSON.parse(text)
  } catch (error) {
    new JsonScan(text, limits, true)
    throw error
  }
  if (integers.length === 0) return value
  // Not every engine shows a reviver the source. So parse again with those integers quoted, and compare the two.
  const quoted = [0, ...integers].map((at, index) => text.slice(at, integers[index])).join('"')
  return widen(value, JSON.parse(quoted))
}

function widen(value: unknown, quoted: unknown): unknown {
  if (typeof value === 'number' && typeof quoted === 'string') return BigInt(quoted)
  if (typeof value !== 'object' || value === null) return value
  const [ours, theirs] = [value, quoted] as [Record<string, unknown>, Record<string, unknown>]
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) ours[key] = widen(ours[key], theirs[key])
  return value
}

class JsonScan {
  /** The start and the end of each integer that needs a bigint. */
  readonly wideIntegers: number[] = []
  readonly #text: string
  readonly #limits: JsonLimits
  /** The inside of strings is left to JSON.parse, and looked at only to place a mistake that it found. */
  readonly #thorough: boolean
  #at = 0
  #items = 0

  constructor(text: string, limits: JsonLimits, thorough: boolean) {
    this.#text = text
    this.#limits = limits
    this.#thorough = thorough
    this.#value(0)
    if (!Number.isNaN(this.#peek())) throw this.#unexpected('the end of the JSON')
  }

  #value(depth: number): void {
    const code = this.#peek()
    if (code === 0x22) this.#string()
    else if (code === 0x5b || code === 0x7b) this.#container(code === 0x7b, depth)
    else if (code <= 0x39) this.#number()
    else if (!this.#match(WORD)) throw this.#unexpected('a JSON value')
  }

  #container(isMap: boolean, depth: number): void {
    if (depth >= this.#limits.depth) throw tooDeep()
    const close = isMap ? 0x7d : 0x5d
    this.#at++
    if (this.#take(close)) return
    let index = 0
    do {
      if (++this.#items > this.#limits.items) throw tooManyItems()
      if (isMap && this.#peek() !== 0x22) throw this.#unexpected('a key in double quotes')
      const keyStart = this.#at
      if (isMap) this.#string()
      const keyEnd = this.#at
      if (isMap && !this.#take(0x3a)) throw this.#unexpected('":"')
      try {
        this.#value(depth + 1)
      } catch (error) {
        throw this.#thorough
          ? Misfit.under(isMap ? JSON.parse(this.#text.slice(keyStart, keyEnd)) : index, error)
          : error
      }
      index++
    } while (this.#take(0x2c))
    if (!this.#take(close)) throw this.#unexpected(`"," or "${String.fromCharCode(close)}"`)
  }

  #string(): void {
    const text = this.#text
    if (this.#thorough) {
      this.#at++
      while (this.#match(STRING_PART));
      if (text[this.#at] !== '"') throw this.#unexpected('text, a valid escape or a closing quote')
    } else {
      let before: number
      do {
        this.#at = text.indexOf('"', this.#at + 1)
        if (this.#at < 0) throw this.#unexpected('a closing quote')
        for (before = this.#at - 1; text.charCodeAt(before) === 0x5c; ) before--
      } while ((this.#at - before) % 2 === 0)
    }
    this.#at++
  }

  #number(): void {
    const start = this.#at
    if (this.#match(MODEST_NUMBER)) return
    if (!this.#match(NUMBER)) throw this.#unexpected('a JSON value')
    const literal = this.#text.slice(start, this.#at)
    const number = Number(literal)
    if (Math.abs(number) <= Number.MAX_SAFE_INTEGER) return
    if (!Number.isFinite(number))
      throw new Misfit(`a number that a double can hold ${this.#place(start)}`, clip(literal, 60))
    if (/[.eE]/.test(literal)) return
    if (fits64Bits(BigInt(literal))) this.wideIntegers.push(start, this.#at)
    // JSON.stringify spells a float below 1e21 without an exponent. Reading that back loses nothing.
    else if (String(number) !== literal) {
      throw new Misfit(`an integer of at most 64 bits ${this.#place(start)}`, clip(literal, 60))
    }
  }

  /** The next character that is not white space, or NaN at the end. */
  #peek(): number {
    for (; this.#at < this.#text.length; this.#at++) {
      const code = this.#text.charCodeAt(this.#at)
      if (code !== 0x20 && code !== 0x0a && code !== 0x0d && code !== 0x09) return code
    }
    return Number.NaN
  }

  #take(code: number): boolean {
    if (this.#peek() !== code) return false
    this.#at++
    return true
  }

  #match(pattern: RegExp): boolean {
    pattern.lastIndex = this.#at
    if (!pattern.test(this.#text)) return false
    this.#at = pattern.lastIndex
    return true
  }

  #unexpected(expected: string): Misfit {
    const found = this.#text.slice(this.#at, this.#at + 12)
    return new Misfit(`${expected} ${this.#place(this.#at)}`, found ? JSON.stringify(found) : 'the end of the text')
  }

  #place(at: number): string {
    let line = 1
    let lineStart = 0
    for (let index = 0; index < at; index++) {
      if (this.#text.charCodeAt(index) !== 0x0a) continue
      line++
      lineStart = index + 1
    }
    return `at line ${line}, column ${at - lineStart + 1}`
  }
}
