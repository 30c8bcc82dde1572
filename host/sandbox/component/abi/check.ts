import { clip, counted, describe, Misfit, type Side } from '../../../wire/problem.ts'
import type { Integer } from '../plan.ts'
import type { Handles } from './handles.ts'
import { isNullable, type Shape } from './shape.ts'
import { caseOf, fieldOf, payloadOf } from './value.ts'

/** The least and the greatest of each integer type. */
export const RANGES: Record<Integer, [number, number] | [bigint, bigint]> = {
  u8: [0, 2 ** 8 - 1],
  u16: [0, 2 ** 16 - 1],
  u32: [0, 2 ** 32 - 1],
  u64: [0n, 2n ** 64n - 1n],
  s8: [-(2 ** 7), 2 ** 7 - 1],
  s16: [-(2 ** 15), 2 ** 15 - 1],
  s32: [-(2 ** 31), 2 ** 31 - 1],
  s64: [-(2n ** 63n), 2n ** 63n - 1n],
}

/** Checks the host's values before any is lowered, so that a bad one leaves the guest as it was. */
export class Checker {
  readonly #handles: Handles
  /** The handles that the value names, and whether it gives each away. */
  #named: Map<unknown, boolean> | undefined

  constructor(handles: Handles) {
    this.#handles = handles
  }

  /** Throws `invalid-input` or `invalid-output`, with the path of the first thing that is wrong. */
  check(shape: Shape, value: unknown, side: Side): void {
    this.#named = undefined
    try {
      this.#value(shape, value)
    } catch (error) {
      throw Misfit.fault(error, side)
    }
  }

  #value(shape: Shape, value: unknown): void {
    const expected = this.#expected(shape, value)
    if (expected) throw new Misfit(expected, describe(value))
  }

  #part(key: string | number, shape: Shape, value: unknown): void {
    try {
      this.#value(shape, value)
    } catch (error) {
      throw Misfit.under(key, error)
    }
  }

  /** What the value should have been, or false if it fits. */
  #expected(shape: Shape, value: unknown): string | false {
    const { kind } = shape
    switch (kind) {
      case 'string':
        return typeof value === 'string' ? !value.isWellFormed() && 'a string with no lone surrogate' : 'a string'
      case 'bool':
        return typeof value !== 'boolean' && 'true or false'
      case 'char':
        return !(typeof value === 'string' && /^\P{Cs}$/u.test(value)) && 'one character'
      case 'f32':
      case 'f64':
        return typeof value !== 'number' && typeof value !== 'bigint' && 'a number'
      case 'list':
        return this.#list(shape.parts[0], value)
      case 'record':
      case 'tuple':
        return this.#fields(shape, value)
      case 'variant':
      case 'enum':
      case 'option':
      case 'result':
        return this.#case(shape, value)
      case 'flags':
        return (
          !(Array.isArray(value) && Array.from(value).every((name) => shape.indexes.has(name))) &&
          `an array of ${choices(shape)}`
        )
      case 'own':
      case 'borrow':
        return this.#handle(shape.resource, value, kind === 'own')
      default: {
        const [least, most] = RANGES[kind]
        const integer = value as number | bigint
        const fits = (Number.isSafeInteger(value) || typeof value === 'bigint') && integer >= least && integer <= most
        return !fits && `an integer from ${least} to ${most}`
      }
    }
  }

  #list(element: Shape, value: unknown): string | false {
    if (element.kind === 'u8' && value instanceof Uint8Array) return false
    if (!Array.isArray(value)) return element.kind === 'u8' ? 'bytes' : 'an array'
    for (let index = 0; index < value.length; index++) this.#part(index, element, value[index])
    return false
  }

  #fields(shape: Shape, value: unknown): string | false {
    const { kind, parts, names, indexes } = shape
    if (kind === 'tuple') {
      // A function's parameters are a tuple with names. Options at their end may be left out.
      const fits =
        Array.isArray(value) && (names.length > 0 ? value.length <= parts.length : value.length === parts.length)
      if (!fits) return `an array of ${counted(parts.length, 'item')}`
    } else {
      if (typeof value !== 'object' || value === null || Array.isArray(value) || ArrayBuffer.isView(value))
        return 'an object'
      for (const key in value)
        if (!indexes.has(key)) throw new Misfit(`only the fields ${choices(shape)}`, describe(key))
    }
    for (let index = 0; index < parts.length; index++)
      this.#part(names[index] ?? index, parts[index], fieldOf(shape, value, index))
    return false
  }

  #case(shape: Shape, value: unknown): string | false {
    const index = caseOf(shape, value)
    if (index === undefined) return `${shape.kind === 'enum' ? '' : 'an object whose tag is '}one of ${choices(shape)}`
    const payload = shape.cases[index]
    if (payload && isNullable(shape)) this.#value(payload, value)
    else if (payload) this.#part('val', payload, payloadOf(shape, value))
    return false
  }

  #handle(resource: number, value: unknown, own: boolean): string | false {
    const name = this.#handles.resources[resource].name || 'resource'
    if (this.#handles.isHosts(resource)) return (value === undefined || value === null) && `the host's ${name}`
    const slot = typeof value === 'number' ? this.#handles.host.find(value) : undefined
    if (slot?.resource !== resource) return `the handle of an open ${name}`
    this.#named ??= new Map()
    if (this.#named.has(value) && (own || this.#named.get(value)))
      return 'a handle that this call does not also give away'
    this.#named.set(value, own)
    return false
  }
}

function choices({ names }: Shape): string {
  return clip(names.slice(0, 50).join(', '), 200)
}
