import { commentLines } from '../names.ts'
import type { CapabilityTypes, Declaration, Field, PluginTypes, Type } from '../plugin-types.ts'

const SCALARS = {
  any: 'unknown',
  null: 'null',
  boolean: 'boolean',
  integer: 'number',
  number: 'number',
  string: 'string',
  bytes: 'Uint8Array',
  date: 'Date',
}

const CALLABLE = 'interface Capabilities extends Provided {}'

/**
 * The manifest's types as a declaration file. Only there may a module that the program does not import be augmented,
 * so the one file serves both the plugin, which imports the SDK, and an embedder, which imports the host.
 */
export function printDeclarations({ capabilities, declarations }: PluginTypes, name: string): string {
  const parts = [
    '// Generated from the manifest by mortise build. Edit the manifest instead.\n// biome-ignore-all format: generated',
    ...declarations.map(declaration),
    `export interface Provided ${block(capabilities.map(capability))}`,
    `export interface Manifest ${block(['capabilities: Provided', 'config: Config'])}`,
    `declare module 'mortise' ${block([CALLABLE])}`,
    `declare module 'mortise/sdk' ${block([CALLABLE, `interface Manifests ${block([`${propertyKey(name)}: Manifest`])}`])}`,
  ]
  return `${parts.join('\n\n')}\n`
}

function declaration(declared: Declaration): string {
  const { name, description } = declared
  const body =
    declared.kind === 'object'
      ? block(declared.fields.map(field))
      : declared.kind === 'enum'
        ? declared.values.map(quote).join(' | ')
        : type(declared.type)
  return `${comment(description)}export type ${name} = ${body}`
}

function capability({ id, description, input, output }: CapabilityTypes): string {
  return `${comment(description)}${quote(id)}: { input: ${input}; output: ${output} }`
}

function field({ key, description, optional, type: of }: Field): string {
  return `${comment(description)}${propertyKey(key)}${optional ? '?' : ''}: ${type(of)}`
}

function propertyKey(key: string): string {
  return /^[A-Za-z_]\w*$/.test(key) ? key : quote(key)
}

function type(of: Type): string {
  switch (of.kind) {
    case 'array':
      return of.items.kind === 'nullable' ? `(${type(of.items)})[]` : `${type(of.items)}[]`
    case 'map':
      return `{ [key: string]: ${type(of.values)} }`
    case 'nullable':
      return `${type(of.type)} | null`
    case 'named':
      return of.name
    default:
      return SCALARS[of.kind]
  }
}

function block(members: string[]): string {
  return members.length ? `{\n${members.join('\n').replace(/^/gm, '  ')}\n}` : '{}'
}

function comment(description?: string): string {
  const lines = commentLines(description).map((line) => line.replaceAll('*/', '*\\/'))
  if (lines.length < 2) return lines.map((line) => `/** ${line} */\n`).join('')
  return `/**\n${lines.map((line) => ` * ${line}`.trimEnd()).join('\n')}\n */\n`
}

/** JSON leaves the two Unicode line ends as they are, and `block` would indent after them. */
function quote(text: string): string {
  const escaped = JSON.stringify(text).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029')
  return `'${escaped.slice(1, -1).replaceAll("'", "\\'")}'`
}
