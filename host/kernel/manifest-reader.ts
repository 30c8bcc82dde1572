import satisfies from 'semver/functions/satisfies.js'
import validRange from 'semver/ranges/valid.js'
import * as v from 'valibot'
import { Fault } from '../wire/fault.ts'
import { asText } from '../wire/problem.ts'
import type { Schema } from '../wire/schema.ts'
import { type Path, readDocument } from './document.ts'
import {
  checked,
  distinct,
  expected,
  type Field,
  fields,
  isMapping,
  limits,
  list,
  oneOf,
  optional,
  parsed,
  shortFor,
  text,
} from './fields.ts'
import { DECLARED_UNDER } from './grants.ts'
import {
  checkName,
  EFFECTS,
  INSTANCES,
  isHostTopic,
  isServiceId,
  MAX_MANIFEST_SIZE,
  type Manifest,
  manifestOf,
} from './manifest.ts'
import { isId, isPattern } from './pattern.ts'
import { parsePermission, wordsOf } from './permission.ts'
import { VERSION } from './version.ts'

/** Each is a row in the registry and in every list of tools. */
const MAX_CAPABILITIES = 1000
/** A need is held against every declaration, and `all` binds every secret to every host. */
const MAX_DECLARATIONS = 256
/** Far longer than a real range, which the parser would take a long time over. */
const MAX_RANGE_LENGTH = 256

const few = <T>(item: Field<T>): Field<T[]> => list(item, MAX_DECLARATIONS)

const name = parsed(text, checkName)

const version = checked(v.unknown(), (value) => {
  if (typeof value === 'string' && /^\d\S*$/.test(value) && satisfies(value, '*', { includePrerelease: true })) return
  const [major, minor = 0, patch = 0] = asText(value).match(/\d{1,9}/g) ?? [1]
  return `A version has three numbers, such as ${[major, minor, patch].map(Number).join('.')}.`
}) as Field<string>

// YAML reads 1.10 as the number 1.1, so a range that is a number cannot be trusted.
const range = checked(
  v.string(expected('a range of versions in quotes, such as "^1.2.0"')) as Field<string>,
  (value) =>
    (value.length > MAX_RANGE_LENGTH || validRange(value) === null) &&
    `"${value}" is not a range of versions, such as "^1.2.0" or ">=0.5.0".`,
)

const hostRange = checked(
  range,
  (value) =>
    !satisfies(VERSION, value, { includePrerelease: true }) &&
    `This plugin needs Mortise ${value}, and this is ${VERSION}. Install a version in that range.`,
)

const entrypoint = checked(
  text,
  (path) =>
    (/^$|^\/|[\\:\p{Cc}]/u.test(path) || path.split('/').includes('..')) &&
    "It must be a path inside the plugin's folder, written with /, such as plugin.wasm.",
)

const schema = v.custom(
  (value) => isMapping(value) || typeof value === 'boolean',
  expected('a JSON Schema, such as { type: object }'),
) as Field<Schema>

const id = checked(text, (value) => {
  if (!isId(value)) return `"${value}" is not an id. Join words of letters, digits, _ and - with dots, as in notes.add.`
  return isServiceId(value) && `Only the host provides ${value}. Put the id under the plugin's own name.`
})

const pattern = checked(
  text,
  (value) => !isPattern(value) && `"${value}" is neither an id such as notes.add nor a pattern such as notes.*.`,
)

const outsideServices = (problem: string): Field<string> =>
  checked(pattern, (value) => isServiceId(value) && `${value} is one of the host's services. ${problem}`)

const permission = parsed(
  v.string(expected('text such as "net:api.example.com", with no space after the colon')) as Field<string>,
  (words) => {
    const declared = parsePermission(words)
    const field = DECLARED_UNDER[declared.kind]
    if (field) throw new Fault('invalid-plugin', `${words} is a grant. Declare ${declared.name} under ${field}:.`)
    if (declared.kind === 'secret' && declared.host) {
      throw new Fault('invalid-plugin', `Write secret:${declared.name}. The operator's grant says where it may go.`)
    }
    return wordsOf(declared)
  },
)

const capability = fields({
  id,
  description: optional(text),
  input: optional(schema),
  output: optional(schema),
  effects: optional(oneOf(EFFECTS)),
})

const MANIFEST = fields({
  name,
  version,
  description: optional(text),
  author: optional(text),
  license: optional(text),
  homepage: optional(text),
  mortise: optional(hostRange),
  entrypoint,
  capabilities: optional(distinct(list(shortFor('id', capability), MAX_CAPABILITIES), (one) => one.id)),
  depends: optional(distinct(few(shortFor('name', fields({ name, version: optional(range) }))), (one) => one.name)),
  uses: optional(few(outsideServices('Remove it here: a service is either open to all, or opened by permissions:.'))),
  listens: optional(few(pattern)),
  emits: optional(few(checked(pattern, (topic) => isHostTopic(topic) && `Only the host emits ${topic}.`))),
  hooks: optional(few(outsideServices('Those cannot be hooked.'))),
  permissions: optional(few(permission)),
  limits: optional(limits),
  config: optional(schema),
  instances: optional(oneOf(INSTANCES)),
})

/**
 * Reads the text of a `manifest.yaml` or `manifest.json`. `locate` places mistakes that are found later.
 *
 * @example
 * const { manifest, locate } = readManifest(text, 'notes/manifest.yaml')
 * locate(['capabilities', 0, 'input']) // 'notes/manifest.yaml:7'
 */
export function readManifest(source: string, file: string): { manifest: Manifest; locate(path: Path): string } {
  const { value, locate } = readDocument(source, file, {
    schema: MANIFEST,
    code: 'invalid-plugin',
    maxSize: MAX_MANIFEST_SIZE,
  })
  return { manifest: manifestOf(value), locate }
}
