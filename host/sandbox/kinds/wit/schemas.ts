// JSON Schemas for the forms in which docs/components.md writes the values of WIT.
import type { Schema } from '../../../wire/schema.ts'
import { RANGES } from '../../component/abi/check.ts'
import type { Named, Plan, TypeId } from '../../component/plan.ts'

/** Types share their parts, so a schema that is written out can be exponentially large. Past these it is left out. */
const MAX_PARTS = 400
const MAX_DEPTH = 12

const BYTES = { type: 'string', format: 'binary' }

/** Writes the schema of one side of one function. */
export class SchemaWriter {
  readonly #plan: Plan
  readonly #side: 'input' | 'output'
  #parts = 0
  #depth = 0

  constructor(plan: Plan, side: 'input' | 'output') {
    this.#plan = plan
    this.#side = side
  }

  get overflowed(): boolean {
    return this.#parts > MAX_PARTS
  }

  /** A record, or the parameters of a function. */
  fields(fields: Named<TypeId>[]): Schema {
    const required = fields.filter(({ type }) => this.#side === 'output' || this.#plan.types[type].kind !== 'option')
    return {
      type: 'object',
      properties: Object.fromEntries(this.#each(fields, ({ name, type }) => [name, this.type(type)])),
      required: required.map(({ name }) => name),
      additionalProperties: false,
    }
  }

  type(id: TypeId | null): Schema {
    this.#parts += this.#depth < MAX_DEPTH ? 1 : Infinity
    if (this.overflowed) return true
    this.#depth++
    const schema = id === null ? { type: 'null' } : this.#write(id)
    this.#depth--
    return schema
  }

  #each<T, U>(items: T[], write: (item: T) => U): U[] {
    return items.slice(0, MAX_PARTS + 1).map(write)
  }

  #write(id: TypeId): Schema {
    const type = this.#plan.types[id]
    switch (type.kind) {
      case 'bool':
        return { type: 'boolean' }
      case 'string':
        return { type: 'string' }
      case 'char':
        return { type: 'string', minLength: 1, maxLength: 1 }
      case 'f32':
      case 'f64':
        return { type: 'number' }
      case 'list':
        return this.#list(type.element)
      case 'record':
        return this.fields(type.fields)
      case 'tuple': {
        const prefixItems = this.#each(type.items, (item) => this.type(item))
        return { type: 'array', prefixItems, minItems: prefixItems.length, maxItems: prefixItems.length }
      }
      case 'enum':
        return this.#names(type.names)
      case 'flags':
        return { type: 'array', items: this.#names(type.names) }
      case 'variant':
        return { anyOf: this.#each(type.cases, (each) => this.#case(each.name, each.type)) }
      case 'result':
        return { anyOf: [this.#case('ok', type.ok), this.#case('err', type.err)] }
      case 'option':
        return this.#plan.types[type.some].kind === 'option'
          ? { anyOf: [this.#case('none', null), this.#case('some', type.some), { type: 'null' }] }
          : { anyOf: [this.type(type.some), { type: 'null' }] }
      case 'own':
      case 'borrow':
        return false
      default: {
        const [minimum, maximum] = RANGES[type.kind]
        // JSON cannot spell the bounds of 64 bits exactly. The linker holds a value to those.
        if (typeof maximum === 'number') return { type: 'integer', minimum, maximum }
        return { type: 'integer', format: type.kind === 'u64' ? 'uint64' : 'int64', ...(!minimum && { minimum: 0 }) }
      }
    }
  }

  #names(names: string[]): Schema {
    this.#parts += names.length / 16
    return { type: 'string', enum: names }
  }

  #list(element: TypeId): Schema {
    const array = { type: 'array', items: this.type(element) }
    if (this.#plan.types[element].kind !== 'u8') return array
    return this.#side === 'input' ? { anyOf: [BYTES, array] } : BYTES
  }

  #case(tag: string, payload: TypeId | null): Schema {
    this.#parts += 2
    const isRequired = payload !== null && this.#plan.types[payload].kind !== 'option'
    return {
      type: 'object',
      properties: { tag: { const: tag }, val: this.type(payload) },
      required: isRequired ? ['tag', 'val'] : ['tag'],
      additionalProperties: false,
    }
  }
}
