import type { Listing } from '../../kernel/calls/registry.ts'
import { isMapping } from '../../kernel/fields.ts'
import type { Release } from '../../kernel/plugins/release.ts'
import type { Schema } from '../../wire/schema.ts'
import { forJson, rewrite } from '../json-schema.ts'
import type { Tool } from './sdk.ts'

/** A capability as a tool. */
export interface Listed {
  id: string
  /** Its input is not a plain object, so a client gives it as `input`. */
  wrapped: boolean
  tool: Tool
}

/** With these grants and no others, a plugin can change nothing outside itself. */
const ONLY_READS = /^(fs:read|context:read|admin:read|env|listen|provide)\b/
const REACHES_OUT = /^(net|use):/

/** The APIs behind the major clients refuse these at the top of a tool's input. */
const NOT_AT_TOP = ['oneOf', 'anyOf', 'allOf', 'not', 'enum', 'const', '$ref']

export function listedOf(name: string, listing: Listing, release: Release | undefined): Listed {
  const { id, description, input, output, sandboxed } = listing
  const wrapped = isMapping(input) && !isPlainObject(input) && Object.keys(input).length > 0
  const inputSchema = wrapped
    ? { type: 'object', required: ['input'], properties: { input: forJson(input, '/properties/input') } }
    : objectSchema(forJson(input))
  const tool = {
    name,
    title: id,
    description: description || release?.manifest.description || `Calls ${id}`,
    inputSchema,
    ...(isMapping(output) && output.type === 'object' && { outputSchema: objectSchema(resultSchema(output)) }),
    annotations: {
      readOnlyHint: listing.effects !== 'write' && !!release && cannotWrite(release),
      openWorldHint: !sandboxed || !release || release.grants.granted.some((words) => REACHES_OUT.test(words)),
    },
    _meta: { 'mortise/sandboxed': sandboxed },
  }
  return { id, wrapped, tool: tool as Tool }
}

/** `effects` is only the author's word, and a client may run a read-only tool without asking. */
function cannotWrite({ trusted, grants, manifest: { emits, permissions } }: Release): boolean {
  const stores = permissions.includes('kv') || permissions.includes('data')
  return !trusted && !stores && emits.length === 0 && grants.granted.every((words) => ONLY_READS.test(words))
}

function isPlainObject(schema: Record<string, unknown>): boolean {
  const { type = 'properties' in schema ? 'object' : undefined, format } = schema
  return type === 'object' && format !== 'binary' && !NOT_AT_TOP.some((keyword) => keyword in schema)
}

/** Some clients refuse a whole list of tools for one that has no `properties`, or has `true` for a property. */
function objectSchema(schema: Record<string, unknown>): object {
  const properties = Object.entries(isMapping(schema.properties) ? schema.properties : {})
  const spelled = properties.map(([name, one]) => [name, typeof one === 'boolean' ? forJson(one) : one])
  return { ...schema, type: 'object', properties: Object.fromEntries(spelled) }
}

/** A client checks results against this, so it has to take all that the host's check does, tags included. */
function resultSchema(output: Schema): Record<string, unknown> {
  return rewrite(forJson(output), ({ format, ...keywords }) => {
    const types = [keywords.type ?? []].flat()
    const unbounded = keywords.minimum === undefined || keywords.maximum === undefined
    const wide = unbounded && (types.includes('number') || types.includes('integer'))
    const tagged = wide || format === 'date-time' || keywords.contentEncoding === 'base64'
    return tagged && types.length ? { ...keywords, type: [...new Set([...types, 'object'])] } : keywords
  }) as Record<string, unknown>
}
