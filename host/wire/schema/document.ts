import { Fault } from '../fault.ts'
import { asText, describe, isPlain, phrase, step } from '../problem.ts'
import type { Schema } from '../schema.ts'
import { KEYWORDS, type Keywords } from './keywords.ts'

/** Subschemas in one schema. Compiling is linear in them, and this many take a fraction of a second. */
export const MAX_SUBSCHEMAS = 2000

/** A subschema with an `$id`, or a whole document: what references are resolved against. */
interface Resource {
  url: string
  address: string
  root: Place
  anchors: Map<string, Place>
  dynamicAnchors: Map<string, Place>
}

/** One subschema whose keywords are known to be well formed, and where it is. */
export interface Place {
  id: number
  schema: boolean | Keywords
  path: string
  resource: Resource
  /** The subschemas below it, by keyword and then by name or index. */
  children: Map<string, Map<string, Place>>
}

export function invalidSchema(path: string, expected: string, received: string): Fault {
  const message = `The schema is not valid: ${phrase({ path, expected, received })}.`
  return new Fault('invalid-plugin', message, { details: { path } })
}

/** A schema, read once: its keywords checked, and its subschemas found and named. Nothing is ever fetched. */
export class SchemaDocument {
  readonly root: Place
  readonly #resources = new Map<string, Resource>()
  readonly #places = new Map<string, Place>()
  readonly #builtIn: (url: string) => unknown
  readonly #isDraft7: boolean

  /** `builtIn` gives the documents that a schema may refer to without containing them. */
  constructor(schema: Schema, builtIn: (url: string) => unknown) {
    this.#builtIn = builtIn
    this.#isDraft7 = typeof schema === 'object' && asText(schema?.$schema).includes('draft-07')
    this.root = this.#read(schema, '', '', 'schema:/')
  }

  /** Where a `$ref` or a `$dynamicRef` points, and the name in its fragment. */
  resolve(from: Place, keyword: '$ref' | '$dynamicRef'): [target: Place, fragment: string] {
    const reference = (from.schema as Keywords)[keyword] as string
    const [url, fragment] = locate(reference, from.resource.url, `${from.path}/${keyword}`)
    const builtIn = this.#resources.has(url) ? undefined : this.#builtIn(url)
    if (builtIn) this.#read(builtIn, `${from.path}/${keyword}`, url, url)
    const resource = this.#resources.get(url)
    const isPointer = fragment === '' || fragment.startsWith('/')
    const target = resource && (isPointer ? this.#follow(resource, fragment) : resource.anchors.get(fragment))
    if (target) return [target, fragment]
    throw invalidSchema(`${from.path}/${keyword}`, 'a reference to a part of this schema', describe(reference))
  }

  #follow(resource: Resource, pointer: string): Place | undefined {
    const keys = pointer
      .split('/')
      .slice(1)
      .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'))
    let value: unknown = resource.root.schema
    for (const key of keys) {
      if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) return undefined
      value = (value as Record<string, unknown>)[key]
    }
    // It may lie under a keyword that means nothing here, such as `components`, and so be read only now.
    const address = resource.address + keys.map(segment).join('')
    return (
      this.#places.get(address) ?? this.#read(value, resource.root.path + keys.map(step).join(''), address, resource)
    )
  }

  /** `path` is for people, with long names cut. `address` is exact. */
  #read(value: unknown, path: string, address: string, parent: Resource | string): Place {
    const known = this.#places.get(address)
    if (known) return known
    if (this.#places.size >= MAX_SUBSCHEMAS) throw invalidSchema(path, `at most ${MAX_SUBSCHEMAS} subschemas`, 'more')
    if (typeof value !== 'boolean' && !(typeof value === 'object' && value !== null && isPlain(value))) {
      throw invalidSchema(path, 'a schema: an object, true or false', describe(value))
    }
    const place = { id: this.#places.size, schema: value, path, children: new Map() } as Place
    this.#places.set(address, place)
    const entries = Object.entries(value).filter(([name, content]) => KEYWORDS.has(name) && content !== undefined)
    const forms = entries.map(([name, content]) => {
      const form = KEYWORDS.get(name === 'items' && this.#isDraft7 && Array.isArray(content) ? 'prefixItems' : name)
      if (form?.test(content)) return form
      throw invalidSchema(path + step(name), form?.expected ?? '', describe(content))
    })
    this.#name(place, address, parent)
    for (const [index, [name, content]] of entries.entries()) {
      const children = forms[index]?.subschemas?.(content).map(([key, child]): [string, Place] => {
        const keys = key === undefined ? [name] : [name, key]
        return [
          key ?? '',
          this.#read(child, path + keys.map(step).join(''), address + keys.map(segment).join(''), place.resource),
        ]
      })
      if (children) place.children.set(name, new Map(children))
    }
    return place
  }

  #name(place: Place, address: string, parent: Resource | string): void {
    const { $id = '', $anchor, $dynamicAnchor } = place.schema as Keywords
    const base = typeof parent === 'string' ? parent : parent.url
    const [url, fragment] = $id ? locate($id, base, `${place.path}/$id`) : [base, '']
    if (typeof parent === 'string' || url !== base) {
      if (this.#resources.has(url)) throw invalidSchema(`${place.path}/$id`, 'an id that is not taken', describe($id))
      place.resource = { url, address, root: place, anchors: new Map(), dynamicAnchors: new Map() }
      this.#resources.set(url, place.resource)
    } else place.resource = parent
    // Draft 7 wrote an anchor as the fragment of an `$id`.
    for (const anchor of [$anchor, $dynamicAnchor, fragment]) if (anchor) place.resource.anchors.set(anchor, place)
    if ($dynamicAnchor) place.resource.dynamicAnchors.set($dynamicAnchor, place)
  }
}

function segment(key: string): string {
  return `/${key.length}:${key}`
}

function locate(reference: string, base: string, path: string): [url: string, fragment: string] {
  try {
    const url = reference === '' || reference.startsWith('#') ? base + reference : new URL(reference, base).href
    const [document = '', fragment = ''] = url.split('#')
    return [document, decodeURIComponent(fragment)]
  } catch {
    throw invalidSchema(path, 'a URI reference', describe(reference))
  }
}
