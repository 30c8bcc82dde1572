import { Fault } from '../fault.ts'
import { MAX_ITEMS } from '../limits.ts'
import { counted, isPlain, step } from '../problem.ts'
import { weigh } from '../weight.ts'
import { fingerprint, repeated } from './equality.ts'
import type { Pattern } from './pattern.ts'
import type { Failure } from './report.ts'

/** What any check may take, in steps of about one comparison. Few values need more, so few are ever weighed. */
const BASE_STEPS = 500_000

/** More for each item and byte of the value, so that the time stays linear in its size whatever the schema. */
const STEPS_PER_ITEM = 1000
const STEPS_PER_BYTE = 100

/** The most for any value. A check runs on the host's thread, where nothing can interrupt it. */
const MAX_STEPS = 100_000_000

/** What generated checks call: the step budget, and every test that is more than an expression. */
export class Run {
  patterns: Pattern[] = []
  #steps = 0
  #root: unknown
  #weighed = false
  readonly #charge = (steps: number): void => this.charge(Math.ceil(steps))

  passes(validate: (value: unknown) => boolean, value: unknown): boolean {
    this.#steps = BASE_STEPS
    this.#weighed = false
    this.#root = value
    try {
      return validate(value)
    } catch (error) {
      // The stack ran out: the value contains itself, or the schema refers to itself and gets no further.
      throw error instanceof RangeError ? exhausted() : error
    } finally {
      this.#root = undefined
    }
  }

  charge(steps: number): void {
    this.#steps -= steps
    if (this.#steps < 0) this.#refill()
  }

  #refill(): void {
    if (this.#weighed) throw exhausted()
    this.#weighed = true
    const { items, bytes } = weigh(this.#root, MAX_ITEMS)
    this.#steps += Math.min(items * STEPS_PER_ITEM + bytes * STEPS_PER_BYTE, MAX_STEPS)
    if (this.#steps < 0) throw exhausted()
  }

  fail(failures: Failure[] | null, path: string, expected: string, value: unknown, received?: string): Failure[] {
    this.charge(6)
    const failure = { path, expected, value, received }
    if (!failures) return [failure]
    failures.push(failure)
    return failures
  }

  /** Takes the failures after the first `kept` off the list. */
  take(failures: Failure[], kept: number): Failure[] {
    this.charge(6)
    return failures.splice(kept)
  }

  step(key: string): string {
    this.charge(key.includes('/') || key.includes('~') ? 300 : 6)
    return step(key)
  }

  isMap(value: unknown): value is Record<string, unknown> {
    if (typeof value !== 'object' || value === null) return false
    return value.constructor === Object || (!Array.isArray(value) && isPlain(value))
  }

  /** The number of properties that will cross. Listing the keys of a large map is slow, so they cost more there. */
  size(map: Record<string, unknown>): number {
    const keys = Object.keys(map)
    this.charge(keys.length * (keys.length > 100 ? 30 : 4))
    let size = 0
    for (const key of keys) if (map[key] !== undefined) size++
    return size
  }

  /** The map as it will cross, with no undefined property. It is about to be walked `passes` times. */
  defined(map: Record<string, unknown>, passes: number): Record<string, unknown> {
    const before = this.#steps
    const size = this.size(map)
    this.charge(Math.max(before - this.#steps, size) * passes)
    if (size === Object.keys(map).length) return map
    return Object.fromEntries(Object.entries(map).filter(([, value]) => value !== undefined))
  }

  has(map: Record<string, unknown>, key: string): boolean {
    return Object.hasOwn(map, key) && map[key] !== undefined
  }

  fill(map: object, key: string, value: unknown): void {
    Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true })
  }

  /** Characters, not UTF-16 units. */
  length(value: string): number {
    this.charge(value.length >> 2)
    let length = value.length
    for (let at = 0; at < value.length; at++) if ((value.charCodeAt(at) & 0xfc00) === 0xdc00) length--
    return length
  }

  counted(count: number, noun: string, plural?: string): string {
    return counted(count, noun, plural)
  }

  matches(index: number, text: string): boolean {
    const pattern = this.patterns[index] as Pattern
    this.#charge((text.length + 10) * pattern.cost)
    return pattern.test(text)
  }

  /** The pattern in the shape that ajv's own keywords call. */
  pattern(index: number): Pick<Pattern, 'test'> {
    return { test: (text): boolean => this.matches(index, text) }
  }

  isAmong(value: unknown, fingerprints: Set<string>): boolean {
    return fingerprints.has(fingerprint(value, this.#charge))
  }

  repeated(items: unknown[]): number {
    return repeated(items, this.#charge)
  }

  /** By their decimal digits, as the schema's author means it: 0.3 is a multiple of 0.1. */
  isMultiple(value: number | bigint, factor: number | bigint): boolean {
    if (Number.isSafeInteger(value) && Number.isSafeInteger(factor)) return Number(value) % Number(factor) === 0
    if (!Number.isFinite(Number(value))) return false
    const [digits, exponent] = decimal(value)
    const [factorDigits, factorExponent] = decimal(factor)
    const shift = exponent - factorExponent
    this.charge(80 + Math.abs(shift))
    const scale = 10n ** BigInt(Math.abs(shift))
    return (shift < 0 ? digits % (factorDigits * scale) : (digits * scale) % factorDigits) === 0n
  }
}

function decimal(value: number | bigint): [digits: bigint, exponent: number] {
  const [mantissa = '', exponent = '0'] = String(value).split('e')
  const [whole = '', fraction = ''] = mantissa.split('.')
  return [BigInt(whole + fraction), Number(exponent) - fraction.length]
}

function exhausted(): Fault {
  const advice = 'Send a smaller value, or give the schema fewer alternatives, references and patterns.'
  return new Fault('too-large', `Checking this value against its schema takes too many steps. ${advice}`)
}
