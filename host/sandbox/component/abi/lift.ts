import { Fault } from '../../../wire/fault.ts'
import { MAX_ITEMS, MAX_VALUE_BYTES, narrow } from '../../../wire/limits.ts'
import { trap } from '../memory.ts'
import { type Boundary, FUEL } from './boundary.ts'
import { type CoreValue, recast } from './flat.ts'
import { type CoreType, type FuncShape, isNullable, type Shape } from './shape.ts'

/** Even an empty `Uint8Array` takes the time and memory of several other items. */
const BYTE_ARRAY_ITEMS = 4

/**
 * Reads values out of a guest. What it makes is counted, not what it reads, so lists that all point at the same memory
 * reach the limits as soon as any others. No guest code runs meanwhile, so one view of memory lasts throughout.
 */
export class Lifter {
  readonly #boundary: Boundary
  #bytes = 0
  #items = 0
  #values: CoreValue[] = []
  #types: CoreType[] = []
  #next = 0

  constructor(boundary: Boundary) {
    this.#boundary = boundary
  }

  params({ params, paramsInMemory }: FuncShape, core: CoreValue[]): unknown[] {
    return this.#lift(params, paramsInMemory, core) as unknown[]
  }

  result({ result, resultInMemory }: FuncShape, core: CoreValue): unknown {
    return result ? this.#lift(result, resultInMemory, [core]) : undefined
  }

  #lift(shape: Shape, inMemory: boolean, core: CoreValue[]): unknown {
    const { memory, budget } = this.#boundary
    this.#bytes = this.#items = this.#next = 0
    this.#values = core
    this.#types = shape.flat
    const at = inMemory ? (core[0] as number) >>> 0 : 0
    const value = inMemory ? this.#load(shape, memory.view(at, shape.size, shape.align), at) : this.#flat(shape)
    budget.charge(this.#bytes * FUEL.byte + this.#items * FUEL.item)
    return value
  }

  #flat(shape: Shape): unknown {
    switch (shape.kind) {
      case 'string':
      case 'list':
        return this.#sequence(shape, this.#u32(), this.#u32())
      case 'record':
      case 'tuple':
        return this.#fields(shape, null, 0)
      case 'variant':
      case 'enum':
      case 'option':
      case 'result': {
        const end = this.#next + shape.flat.length
        const value = this.#case(shape, this.#u32(), null, 0)
        this.#next = end
        return value
      }
      case 's64':
        return narrow(this.#core('i64') as bigint)
      case 'u64':
        return narrow(BigInt.asUintN(64, this.#core('i64') as bigint))
      case 'f32':
      case 'f64':
        return this.#core(shape.kind)
      default:
        return this.#scalar(shape, this.#u32())
    }
  }

  /** The caller has checked that the value lies inside `view`. */
  #load(shape: Shape, view: DataView, at: number): unknown {
    switch (shape.kind) {
      case 'string':
      case 'list':
        return this.#sequence(shape, view.getUint32(at, true), view.getUint32(at + 4, true))
      case 'record':
      case 'tuple':
        return this.#fields(shape, view, at)
      case 'variant':
      case 'enum':
      case 'option':
      case 'result':
        return this.#case(shape, unsigned(view, at, shape.tagSize), view, at)
      case 's64':
        return narrow(view.getBigInt64(at, true))
      case 'u64':
        return narrow(view.getBigUint64(at, true))
      case 'f32':
        return view.getFloat32(at, true)
      case 'f64':
        return view.getFloat64(at, true)
      default:
        return this.#scalar(shape, unsigned(view, at, shape.size))
    }
  }

  /** A value that is at most 32 bits. */
  #scalar({ kind, size, names, resource }: Shape, bits: number): unknown {
    const { table, handles, facesHost } = this.#boundary
    switch (kind) {
      case 'bool':
        return bits !== 0
      case 'u8':
      case 'u16':
      case 'u32':
        return (bits << (32 - 8 * size)) >>> (32 - 8 * size)
      case 'char':
        if (bits > 0x10ffff || (bits >= 0xd800 && bits < 0xe000)) throw trap(`${bits} as a char, which is not one`)
        return String.fromCodePoint(bits)
      case 'flags': {
        const set = names.filter((_, index) => (bits >>> index) & 1)
        this.#count(0, set.length)
        return set
      }
      case 'borrow':
        return table.lend(bits, resource)
      case 'own': {
        const rep = table.take(bits, resource)
        return facesHost && !handles.isHosts(resource) ? handles.host.add(resource, rep, true) : rep
      }
      default:
        return (bits << (32 - 8 * size)) >> (32 - 8 * size)
    }
  }

  #sequence({ kind, parts }: Shape, at: number, length: number): unknown {
    const { memory } = this.#boundary
    const element = parts[0]
    if (kind === 'string') {
      memory.view(at, memory.stringSize(length), 1)
      this.#count(memory.stringSize(length), 0)
      return memory.string(at, length)
    }
    const view = memory.view(at, length * element.size, element.align)
    this.#count(length * element.size, element.kind === 'u8' ? BYTE_ARRAY_ITEMS : length)
    if (element.kind === 'u8') return memory.bytes(at, length).slice()
    const items = []
    for (let index = 0; index < length; index++) items.push(this.#load(element, view, at + index * element.size))
    return items
  }

  #fields({ kind, parts, names, offsets }: Shape, view: DataView | null, at: number): unknown {
    this.#count(0, parts.length)
    const value = (kind === 'tuple' ? [] : {}) as Record<string | number, unknown>
    for (let index = 0; index < parts.length; index++) {
      const field = view ? this.#load(parts[index], view, at + offsets[index]) : this.#flat(parts[index])
      if (kind === 'tuple') value[index] = field
      else value[names[index]] = field
    }
    return value
  }

  #case(shape: Shape, index: number, view: DataView | null, at: number): unknown {
    const { kind, cases, names, offsets } = shape
    if (index >= cases.length) throw trap(`case ${index} of a type with ${cases.length} cases`)
    const tag = names[index]
    if (kind === 'enum') return tag
    const payload = cases[index]
    const val = payload && (view ? this.#load(payload, view, at + offsets[0]) : this.#flat(payload))
    if (isNullable(shape)) return val
    this.#count(0, 2)
    return payload ? { tag, val } : { tag }
  }

  #core(type: CoreType): CoreValue {
    const index = this.#next++
    return recast(this.#values[index], this.#types[index], type)
  }

  #u32(): number {
    return (this.#core('i32') as number) >>> 0
  }

  #count(bytes: number, items: number): void {
    this.#bytes += bytes
    this.#items += items
    if (this.#bytes > MAX_VALUE_BYTES) throw tooLarge(`${MAX_VALUE_BYTES / 2 ** 20} MiB`)
    if (this.#items > MAX_ITEMS) throw tooLarge(`${MAX_ITEMS.toLocaleString('en')} items`)
  }
}

function unsigned(view: DataView, at: number, size: number): number {
  if (size === 4) return view.getUint32(at, true)
  return size === 1 ? view.getUint8(at) : view.getUint16(at, true)
}

function tooLarge(limit: string): Fault {
  return new Fault('too-large', `The plugin passed a value of more than ${limit}. It must pass it in smaller parts.`)
}
