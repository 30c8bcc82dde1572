import { type Boundary, FUEL } from './boundary.ts'
import { type CoreValue, recast } from './flat.ts'
import type { CoreType, FuncShape, Shape } from './shape.ts'
import { caseOf, fieldOf, payloadOf } from './value.ts'

/**
 * Writes values into a guest. They have been checked, or were lifted from another component. Use it inside one
 * allowance: with one for each allocation, a list of strings would let `cabi_realloc` hold the thread.
 */
export class Lowerer {
  readonly #boundary: Boundary
  #fuel = 0
  #values: CoreValue[] = []
  #types: CoreType[] = []
  /** The length that goes with the pointer from the last `#sequence`. */
  #length = 0

  constructor(boundary: Boundary) {
    this.#boundary = boundary
  }

  params({ params, paramsInMemory }: FuncShape, values: unknown[]): CoreValue[] {
    if (!paramsInMemory) return this.#toCore(params, values)
    const at = this.#boundary.memory.alloc(params.size, params.align)
    this.#toMemory(params, values, at)
    return [at]
  }

  /** A result that does not fit one core value goes where the last of the core arguments points. */
  result({ result, resultInMemory }: FuncShape, value: unknown, args: CoreValue[]): CoreValue | undefined {
    if (!result) return undefined
    if (!resultInMemory) return this.#toCore(result, value)[0]
    const at = (args[args.length - 1] as number) >>> 0
    this.#boundary.memory.view(at, result.size, result.align)
    this.#toMemory(result, value, at)
    return undefined
  }

  #toCore(shape: Shape, value: unknown): CoreValue[] {
    this.#fuel = 0
    this.#values = []
    this.#types = shape.flat
    this.#flat(shape, value)
    this.#boundary.budget.charge(this.#fuel)
    return this.#values
  }

  #toMemory(shape: Shape, value: unknown, at: number): void {
    this.#fuel = 0
    this.#store(shape, value, at)
    this.#boundary.budget.charge(this.#fuel)
  }

  #flat(shape: Shape, value: unknown): void {
    const { kind, parts, cases } = shape
    switch (kind) {
      case 'string':
      case 'list':
        this.#core(this.#sequence(shape, value), 'i32')
        this.#core(this.#length, 'i32')
        break
      case 'record':
      case 'tuple':
        for (let index = 0; index < parts.length; index++) this.#flat(parts[index], fieldOf(shape, value, index))
        break
      case 'variant':
      case 'enum':
      case 'option':
      case 'result': {
        const end = this.#values.length + shape.flat.length
        const index = caseOf(shape, value) as number
        this.#core(index, 'i32')
        if (cases[index]) this.#flat(cases[index], payloadOf(shape, value))
        while (this.#values.length < end) this.#core(0, 'i32')
        break
      }
      default:
        this.#core(this.#scalar(shape, value), shape.flat[0])
    }
  }

  #store(shape: Shape, value: unknown, at: number): void {
    const { kind, parts, cases, offsets } = shape
    this.#fuel += FUEL.item
    switch (kind) {
      case 'string':
      case 'list':
        this.#put(at, 4, 'i32', this.#sequence(shape, value))
        this.#put(at + 4, 4, 'i32', this.#length)
        break
      case 'record':
      case 'tuple':
        for (let index = 0; index < parts.length; index++) {
          this.#store(parts[index], fieldOf(shape, value, index), at + offsets[index])
        }
        break
      case 'variant':
      case 'enum':
      case 'option':
      case 'result': {
        const index = caseOf(shape, value) as number
        this.#put(at, shape.tagSize, 'i32', index)
        if (cases[index]) this.#store(cases[index], payloadOf(shape, value), at + offsets[0])
        break
      }
      default:
        this.#put(at, shape.size, shape.flat[0], this.#scalar(shape, value))
    }
  }

  /** A value that is one core value. */
  #scalar({ kind, indexes, resource }: Shape, value: unknown): CoreValue {
    switch (kind) {
      case 's64':
      case 'u64':
        return BigInt(value as CoreValue)
      case 'char':
        return (value as string).codePointAt(0) as number
      case 'flags':
        return (value as string[]).reduce((bits, name) => bits | (1 << (indexes.get(name) as number)), 0)
      case 'own':
      case 'borrow':
        return this.#handle(resource, value, kind === 'own')
      default:
        return Number(value)
    }
  }

  #handle(resource: number, value: unknown, own: boolean): number {
    const { handles, table, owner, facesHost } = this.#boundary
    const held = facesHost && !handles.isHosts(resource)
    const rep = held ? handles.host[own ? 'take' : 'lend'](value as number, resource) : value
    // Whoever defines a resource borrows it without a handle.
    return !own && handles.resources[resource].owner === owner ? (rep as number) : table.add(resource, rep, own)
  }

  #sequence({ kind, parts }: Shape, value: unknown): number {
    const { memory } = this.#boundary
    if (kind === 'string') {
      const at = memory.writeString(value as string)
      this.#length = memory.written
      this.#fuel += FUEL.call + memory.stringSize(this.#length) * FUEL.byte
      return at
    }
    const element = parts[0]
    const items = value as ArrayLike<unknown>
    const { length } = items
    const whole = element.kind === 'u8' && value instanceof Uint8Array
    const at = whole ? memory.writeBytes(value) : memory.alloc(length * element.size, element.align)
    if (!whole)
      for (let index = 0; index < length; index++) this.#store(element, items[index], at + index * element.size)
    this.#length = length
    this.#fuel += FUEL.call + length * element.size * FUEL.byte
    return at
  }

  #core(value: CoreValue, type: CoreType): void {
    this.#fuel += FUEL.item
    this.#values.push(recast(value, type, this.#types[this.#values.length]))
  }

  /** The view is fetched for each write, since any allocation may have grown the memory. */
  #put(at: number, size: number, type: CoreType, value: CoreValue): void {
    const view = this.#boundary.memory.view(at, size, 1)
    if (type === 'i64') view.setBigInt64(at, value as bigint, true)
    else if (type === 'f64') view.setFloat64(at, value as number, true)
    else if (type === 'f32') view.setFloat32(at, value as number, true)
    else if (size === 4) view.setUint32(at, value as number, true)
    else if (size === 2) view.setUint16(at, value as number, true)
    else view.setUint8(at, value as number)
  }
}
