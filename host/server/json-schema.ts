import { isMapping } from '../kernel/fields.ts'
import type { Schema } from '../wire/schema.ts'

type Keywords = Record<string, unknown>

const HOLD_SCHEMAS =
  /^(items|prefixItems|contains|additional\w+|unevaluated\w+|propertyNames|(all|any|one)Of|not|if|then|else)$/
const NAME_SCHEMAS = /^(properties|patternProperties|dependentSchemas|dependencies|\$defs|definitions)$/

const BYTES = {
  type: 'object',
  required: ['$bytes'],
  properties: { $bytes: { type: 'string', contentEncoding: 'base64' } },
}

/** A copy with every subschema changed, the innermost first. */
export function rewrite(schema: unknown, change: (keywords: Keywords) => Keywords): unknown {
  if (Array.isArray(schema)) return schema.map((one) => rewrite(one, change))
  if (!isMapping(schema)) return schema
  const each = (map: Keywords, convert: (value: unknown, key: string) => unknown): Keywords =>
    Object.fromEntries(Object.entries(map).map(([key, value]) => [key, convert(value, key)]))
  return change(
    each(schema, (value, key) => {
      if (HOLD_SCHEMAS.test(key)) return rewrite(value, change)
      return NAME_SCHEMAS.test(key) && isMapping(value) ? each(value, (one) => rewrite(one, change)) : value
    }),
  )
}

/**
 * A manifest's schema as it holds for JSON, where bytes are a tag. `place` is the JSON Pointer at which it will stand in
 * another document, and its references are moved there.
 */
export function forJson(schema: Schema = true, place = ''): Keywords {
  if (typeof schema === 'boolean') return schema ? {} : { not: {} }
  const { $id, $schema, ...inner } = schema
  return rewrite(place ? inner : schema, (keywords) => {
    const { $ref, format, type, description } = keywords
    if (format === 'binary') {
      const bytes = { ...BYTES, ...(description !== undefined && { description }) }
      return [type].flat().includes('null') ? { ...bytes, type: ['object', 'null'] } : bytes
    }
    const local = typeof $ref === 'string' && /^#(\/|$)/.test($ref)
    return local ? { ...keywords, $ref: `#${place}${$ref.slice(1)}` } : keywords
  }) as Keywords
}
