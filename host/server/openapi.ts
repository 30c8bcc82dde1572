import type { Listing } from '../kernel/calls/registry.ts'
import { VERSION } from '../kernel/version.ts'
import { FAULT_CODES } from '../wire/fault.ts'
import type { Route } from './api/router.ts'
import { forJson } from './json-schema.ts'

const ref = (name: string): object => ({ $ref: `#/components/schemas/${name}` })
const content = (schema: object): object => ({ 'application/json': { schema } })
const object = (properties: object, optional: object = {}): object => ({
  type: 'object',
  required: Object.keys(properties),
  properties: { ...properties, ...optional },
})

const SHARED = {
  Usage: object({ fuel: { type: 'number' }, memory: { type: 'number' }, ms: { type: 'number' } }),
  Fault: object(
    { code: { enum: FAULT_CODES }, message: { type: 'string' }, transient: { type: 'boolean' } },
    { details: {}, traceId: { type: 'string' } },
  ),
  Failure: object({ ok: { const: false }, fault: ref('Fault'), usage: ref('Usage') }),
}

const FAILURE = { default: { description: 'A fault', content: content(ref('Failure')) } }

/** OpenAPI 3.1, with one operation for each capability, and the other routes that have a summary. */
export function openApiOf(capabilities: Listing[], routes: Route[]): object {
  const schemas: Record<string, object> = { ...SHARED }
  const paths: Record<string, Record<string, object>> = {}
  for (const { id, plugin, description, input, output } of capabilities) {
    // No id has two dots in a row, so the names stay distinct.
    const operationId = id.replace('/', '..')
    for (const [side, schema] of Object.entries({ input, output })) {
      schemas[`${operationId}.${side}`] = forJson(schema, `/components/schemas/${operationId}.${side}`)
    }
    const success = object({ ok: { const: true }, value: ref(`${operationId}.output`), usage: ref('Usage') })
    const post = {
      ...{ operationId, description, tags: [plugin] },
      requestBody: { required: input !== undefined, content: content(ref(`${operationId}.input`)) },
      responses: { 200: { description: 'Its value', content: content(success) }, ...FAILURE },
    }
    paths[`/call/${id}`] = { post }
  }
  for (const { method, path, right, summary, accepts } of routes.filter((route) => route.summary)) {
    const names = Array.from(path.matchAll(/:(\w+)/g), ([, name]) => name)
    const template = path.replace(/:(\w+)/g, '{$1}')
    paths[template] ??= {}
    paths[template][method.toLowerCase()] = {
      summary,
      tags: [right === 'admin' ? 'admin' : 'host'],
      parameters: names.map((name) => ({ name, in: 'path', required: true, schema: { type: 'string' } })),
      ...(/^P/.test(method) && { requestBody: { content: accepts ? { [accepts]: {} } : content({}) } }),
      ...(right === 'none' && { security: [] }),
      responses: { '2XX': { description: 'Done' }, ...FAILURE },
    }
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Mortise', version: VERSION },
    security: [{ token: [] }],
    paths,
    components: { schemas, securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
  }
}
