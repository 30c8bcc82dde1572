// What a manifest's schemas say of the shape of values, in terms that Rust, Go and TypeScript can all print.
import type { Manifest } from '../kernel/manifest.ts'
import { pascalCase, uniqueNames } from './names.ts'
import { SchemaReader } from './schema-reader.ts'

export type Type =
  /** An `integer` has 64 bits. `any` stands for every schema that the other kinds cannot express, and for none. */
  | { kind: 'any' | 'null' | 'boolean' | 'integer' | 'number' | 'string' | 'bytes' | 'date' }
  | { kind: 'array'; items: Type }
  /** An object with no fixed fields. Its keys are strings. */
  | { kind: 'map'; values: Type }
  /** Never of `any`, `null` or another `nullable`. */
  | { kind: 'nullable'; type: Type }
  /** A declaration. It is `recursive` when used inside itself, where Rust needs a box and Go a pointer. */
  | { kind: 'named'; name: string; recursive: boolean }

export interface Field {
  /** The key as it is on the wire, which can be any string. */
  key: string
  description?: string
  type: Type
  /** The key may be absent. That is not the same as null, which only a `nullable` type admits. */
  optional: boolean
}

/** A type with a name, which is in PascalCase and unique in the plugin. */
export type Declaration = { name: string; description?: string } & (
  | { kind: 'object'; fields: Field[] }
  | { kind: 'enum'; values: string[] }
  | { kind: 'alias'; type: Type }
)

export interface CapabilityTypes {
  id: string
  /** The id in PascalCase, less the plugin's own name: `Render` for `markdown.render`. Unique among capabilities. */
  name: string
  description?: string
  /** The names of two declarations, which are there even without a schema: `RenderInput` and `RenderOutput`. */
  input: string
  output: string
}

export interface PluginTypes {
  capabilities: CapabilityTypes[]
  /** All that capabilities name, one called `Config`, and all that those refer to. */
  declarations: Declaration[]
}

export function pluginTypes(manifest: Manifest): PluginTypes {
  const declarations: Declaration[] = []
  const typeName = uniqueNames()
  const declare = (schema: unknown, name: string, defaultsApply = false): string =>
    new SchemaReader(schema, { declarations, typeName, defaultsApply }).declareRoot(name)

  declare(manifest.config, 'Config', true)
  const capabilityName = uniqueNames()
  const capabilities = manifest.capabilities.map(({ id, description, input, output }) => {
    const name = capabilityName(pascalCase(id.startsWith(`${manifest.name}.`) ? id.slice(manifest.name.length) : id))
    return { id, name, description, input: declare(input, `${name}Input`), output: declare(output, `${name}Output`) }
  })
  return { capabilities, declarations }
}
