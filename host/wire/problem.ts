import { Fault } from './fault.ts'

/** Whose mistake a bad value is: the caller's, or the provider's. */
export type Side = 'input' | 'output'

/** One thing wrong with a value. */
export interface Problem {
  /** A JSON Pointer, such as `/items/0/name`. It is empty for the value itself. */
  path: string
  expected: string
  received: string
}

/** A refusal lists this many problems: enough to correct a call, and too few to fill a log or a model's window. */
export const MAX_PROBLEMS = 20

/** `text`, cut to about `length` characters without splitting one. */
export function clip(text: string, length: number): string {
  return (text.length > length ? `${text.slice(0, length)}…` : text).toWellFormed()
}

/** One step of a JSON Pointer. Keys come from plugins, so a long one is cut. */
export function step(key: string | number): string {
  return `/${clip(String(key), 100).replaceAll('~', '~0').replaceAll('/', '~1')}`
}

/** A few words on what a value is, however large it is. */
export function describe(value: unknown): string {
  if (value === undefined) return 'nothing'
  if (typeof value === 'string') return JSON.stringify(value.length > 60 ? clip(value, 60) : value)
  if (typeof value === 'function' || typeof value === 'symbol') return `a ${typeof value}`
  if (typeof value !== 'object' || value === null) return Object.is(value, -0) ? '-0' : clip(String(value), 60)
  if (Array.isArray(value)) return `an array of ${counted(value.length, 'item')}`
  if (value instanceof Uint8Array) return counted(value.length, 'byte')
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? 'an invalid date' : `the date ${value.toJSON()}`
  if (isPlain(value)) return 'an object'
  return `an instance of ${clip(String(Object.getPrototypeOf(value).constructor?.name || 'a class'), 60)}`
}

/** `String` for a value from outside, where that would throw for an object with the key `toString`. */
export function asText(value: unknown): string {
  return typeof value === 'object' ? describe(value) : String(value)
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`
}

/** Whether an object is mere data: a literal from any realm, or one with no prototype. */
export function isPlain(value: object): value is Record<string, unknown> {
  const prototype = Object.getPrototypeOf(value)
  return prototype === null || Object.getPrototypeOf(prototype) === null
}

/** One line for a problem. Control characters in a key are spelled out, so that it cannot pass for another line. */
export function phrase({ path, expected, received }: Problem): string {
  const line = `${path ? `${clip(path, 300)}: ` : ''}expected ${expected}, received ${received}`
  return line.replace(/\p{Cc}/gu, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

/**
 * Thrown from deep in a walk over a value. Each level adds its key on the way out,
 * so that a walk that succeeds pays nothing for paths.
 */
export class Misfit {
  readonly keys: (string | number)[] = []
  readonly #expected: string
  readonly #received: string
  readonly #tooLarge: boolean

  constructor(expected: string, received: string, tooLarge = false) {
    this.#expected = expected
    this.#received = received
    this.#tooLarge = tooLarge
  }

  get problem(): Problem {
    return { path: clip(this.keys.map(step).join(''), 1000), expected: this.#expected, received: this.#received }
  }

  static tooLarge(limit: string): Misfit {
    return new Misfit(`at most ${limit}`, 'more', true)
  }

  /** The same error, which now knows that it happened under `key`. */
  static under(key: string | number, error: unknown): unknown {
    if (error instanceof Misfit) error.keys.unshift(key)
    return error
  }

  /** The fault to report. Any other error came from the value's own getters, or from the engine. */
  static fault(error: unknown, side: Side): Fault {
    if (!(error instanceof Misfit)) return Fault.from(error, `invalid-${side}`)
    const { problem } = error
    const options = { details: { problems: [problem] } }
    return error.#tooLarge
      ? new Fault('too-large', `The ${side} is too large: ${phrase(problem)}. Send it in smaller parts.`, options)
      : new Fault(`invalid-${side}`, `The ${side} is not a valid value: ${phrase(problem)}.`, options)
  }
}
