import { pascalCase } from './names.ts'
import type { Declaration, Field, Type } from './plugin-types.ts'

type Schema = Record<string, unknown>

export interface ReaderOptions {
  /** Where declarations go, each before those that it refers to. */
  declarations: Declaration[]
  typeName: (wanted: string) => string
  /** The host fills in defaults, so that a field with one is always there. */
  defaultsApply: boolean
}

const ANY: Type = { kind: 'any' }

/** Reads the types of one JSON Schema document. */
export class SchemaReader {
  readonly #root: Schema
  readonly #options: ReaderOptions
  /** Each schema is declared once, however many `$ref`s lead to it. */
  readonly #names = new Map<Schema, string>()
  /** The declarations being read, outermost first. */
  readonly #open: Declaration[] = []
  #rootName = ''

  constructor(root: unknown, options: ReaderOptions) {
    this.#root = asSchema(root)
    this.#options = options
  }

  /** Declares the document's own type, and returns the name that it was given. */
  declareRoot(name: string): string {
    this.#rootName = name
    this.#declare(this.#root, name)
    return this.#names.get(this.#root) as string
  }

  #declare(schema: Schema, wanted: string): Type {
    const known = this.#names.get(schema)
    if (known) {
      const depth = this.#open.findIndex(({ name }) => name === known)
      if (depth < 0) return { kind: 'named', name: known, recursive: false }
      // Rust has no cycle of aliases alone: one has to pass through a struct.
      const throughObject = this.#open.slice(depth).some(({ kind }) => kind === 'object')
      return throughObject ? { kind: 'named', name: known, recursive: true } : ANY
    }
    const name = this.#options.typeName(wanted)
    const declaration = outline(schema, name)
    this.#names.set(schema, name)
    this.#options.declarations.push(declaration)
    this.#open.push(declaration)
    if (declaration.kind === 'object') declaration.fields = this.#fields(schema, name)
    if (declaration.kind === 'alias') declaration.type = this.#unnamed(schema, name, `${name}Value`)
    this.#open.pop()
    return { kind: 'named', name, recursive: false }
  }

  #type(schema: Schema, name: string): Type {
    return outline(schema, name).kind === 'alias' ? this.#unnamed(schema, name, name) : this.#declare(schema, name)
  }

  /** The type of a schema that needs no declaration itself. `innerName` is for what is left of it without null. */
  #unnamed(schema: Schema, name: string, innerName: string): Type {
    if (typeof schema.$ref === 'string') return this.#follow(schema.$ref)
    const inner = withoutNull(schema)
    if (inner) {
      const type = this.#type(inner, innerName)
      return ['any', 'null', 'nullable'].includes(type.kind) ? type : { kind: 'nullable', type }
    }
    const type = typeOf(schema)
    switch (type) {
      case 'null':
      case 'boolean':
      case 'integer':
      case 'number':
        return { kind: type }
      case 'string':
        return { kind: schema.format === 'binary' ? 'bytes' : schema.format === 'date-time' ? 'date' : 'string' }
      case 'array':
        return { kind: 'array', items: schema.prefixItems ? ANY : this.#type(asSchema(schema.items), `${name}Item`) }
      case 'object': {
        const values = schema.patternProperties ? {} : asSchema(schema.additionalProperties)
        return { kind: 'map', values: this.#type(values, `${name}Value`) }
      }
      default:
        return ANY
    }
  }

  #fields(schema: Schema, name: string): Field[] {
    const required = new Set(Array.isArray(schema.required) ? schema.required : [])
    return Object.entries(asSchema(schema.properties)).map(([key, value]) => {
      const property = asSchema(value)
      const present = required.has(key) || (this.#options.defaultsApply && 'default' in property)
      const type = this.#type(property, name + pascalCase(key))
      return { key, description: describe(property), type, optional: !present }
    })
  }

  /** Follows a JSON Pointer within the document. */
  #follow(ref: string): Type {
    const [anchor, ...path] = ref.split('/')
    if (anchor !== '#') return ANY
    let target: unknown = this.#root
    let key = ''
    for (const token of path) {
      key = decodeURIComponent(token).replaceAll('~1', '/').replaceAll('~0', '~')
      if (typeof target !== 'object' || !target || !Object.hasOwn(target, key)) return ANY
      target = (target as Schema)[key]
    }
    return this.#declare(asSchema(target), this.#rootName + pascalCase(key))
  }
}

/** What a schema is declared as, before its parts are read. */
function outline(schema: Schema, name: string): Declaration {
  const head = { name, description: describe(schema) }
  if (schema.$ref === undefined && !withoutNull(schema)) {
    const values = schema.enum
    if (Array.isArray(values) && values.length && values.every((value) => typeof value === 'string')) {
      return { ...head, kind: 'enum', values: [...new Set(values)] }
    }
    if (typeOf(schema) === 'object' && Object.keys(asSchema(schema.properties)).length) {
      return { ...head, kind: 'object', fields: [] }
    }
  }
  return { ...head, kind: 'alias', type: ANY }
}

/** What is left of a schema that admits null and one other kind of value. */
function withoutNull(schema: Schema): Schema | undefined {
  const choices = schema.anyOf ?? schema.oneOf
  if (Array.isArray(choices) && choices.length === 2) {
    const others = choices.map(asSchema).filter(({ type }) => type !== 'null')
    if (others.length === 1) return others[0]
  }
  const types = [schema.type].flat()
  const values = Array.isArray(schema.enum) ? schema.enum : undefined
  if (types.length > 1 ? types.includes('null') : values?.includes(null)) {
    return { ...schema, type: types.filter((type) => type !== 'null'), enum: values?.filter((value) => value !== null) }
  }
}

function typeOf({ type, properties }: Schema): unknown {
  const types = [type ?? (properties && 'object')].flat()
  return types.length === 1 ? types[0] : undefined
}

function describe({ description }: Schema): string | undefined {
  return typeof description === 'string' ? description : undefined
}

function asSchema(value: unknown): Schema {
  return typeof value === 'object' && value && !Array.isArray(value) ? (value as Schema) : {}
}
