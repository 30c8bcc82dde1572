import { _ } from 'ajv/dist/compile/codegen/index.js'
import { clip, describe, step } from '../problem.ts'
import { invalidSchema, MAX_SUBSCHEMAS, type Place, type SchemaDocument } from './document.ts'
import type { Keywords } from './keywords.ts'
import {
  arrayRules,
  type Constants,
  has,
  kindsOf,
  mapRules,
  numberRules,
  type Rule,
  stringRules,
  typeRules,
} from './rules.ts'

/** Subschemas inside each other, through references too. Ajv compiles them by recursion. */
const MAX_NESTING = 100

/** Rules in one schema, such as a type or a required name. Each becomes a line of code. */
const MAX_RULES = 10_000

/** Below this many levels a subschema gets a function of its own, since its code spells out its whole path. */
const MAX_INLINE = 4

/** What a subschema demands of the value itself. It is a function so that ajv does not copy it into the source. */
export type Own = () => { rules: Rule[]; defaults: [key: string, value: unknown][] }

/** A subschema as ajv sees it: `own`, and the keywords that apply other subschemas. */
export type Translated = true | { own: Own; [keyword: string]: unknown }

interface Context {
  /** The outermost `$dynamicAnchor` of each name on the way here. */
  scope: Map<string, Place>
  /** Defaults are filled in only where the subschema is sure to apply. */
  fills: boolean
  nesting: number
  inline: number
}

const demanding = (...rules: Rule[]): { own: Own } => ({ own: (): ReturnType<Own> => ({ rules, defaults: [] }) })
const never = (expected: string): Translated => demanding({ fails: _`true`, expected })

/**
 * A plugin's schema, rebuilt for ajv from the keywords that are known here. Ajv never sees the original,
 * so nothing in it can switch on a feature of ajv's, and every reference is already resolved.
 */
export class Translation {
  readonly schema: Record<string, unknown>
  /** Where each keyword that applies a subschema is used. */
  readonly used = new Map<string, string>()
  readonly #document: SchemaDocument
  readonly #constants: (path: string) => Constants
  readonly #functions: Translated[] = []
  readonly #indexes = new Map<string, number>()
  #subschemas = 0
  #rules = 0

  constructor(document: SchemaDocument, constants: (path: string) => Constants, fills: boolean) {
    this.#document = document
    this.#constants = constants
    const root = this.#translate(document.root, { scope: new Map(), fills, nesting: 0, inline: 0 })
    this.schema = { ...(root as object), $defs: { ...this.#functions } }
  }

  #call(place: Place, context: Context): Translated {
    const key = [place.id, context.fills, ...Array.from(context.scope.values(), ({ id }) => id)].join()
    let index = this.#indexes.get(key)
    if (index === undefined) {
      index = this.#functions.push(true) - 1
      this.#indexes.set(key, index)
      this.#functions[index] = this.#translate(place, { ...context, inline: 0 })
    }
    return { ...demanding(), applies: true, $ref: `#/$defs/${index}` }
  }

  /** A subschema that may fail harmlessly. As a function it can give up early, instead of listing every failure. */
  #trial(place: Place, context: Context): Translated {
    const unsure = { ...context, fills: false }
    const { $ref, $dynamicRef } = place.schema as Keywords
    const isLeaf = place.children.size === 0 && $ref === undefined && $dynamicRef === undefined
    return isLeaf ? this.#translate(place, unsure) : this.#call(place, unsure)
  }

  #translate(place: Place, outer: Context, refusal = 'no value'): Translated {
    const { schema, path, resource } = place
    if (outer.inline > MAX_INLINE && place.children.size > 0) return this.#call(place, outer)
    if (++this.#subschemas > MAX_SUBSCHEMAS) throw invalidSchema(path, `at most ${MAX_SUBSCHEMAS} subschemas`, 'more')
    if (outer.nesting > MAX_NESTING) throw invalidSchema(path, `at most ${MAX_NESTING} levels of subschemas`, 'more')
    if (typeof schema === 'boolean') return schema || never(refusal)
    const scope = resource.dynamicAnchors.size > 0 ? new Map([...resource.dynamicAnchors, ...outer.scope]) : outer.scope
    const context = { scope, fills: outer.fills, nesting: outer.nesting + 1, inline: outer.inline + 1 }
    for (const keyword of place.children.keys()) this.used.set(keyword, path + step(keyword))
    const keywords = Object.entries({
      ...this.#inPlace(place, context),
      ...this.#overItems(place, context),
      ...this.#overProperties(place, context),
    }).filter(([, content]) => content !== undefined)
    const own = this.#own(place, context.fills)
    return {
      own: (): typeof own => own,
      ...(keywords.length > 0 && { applies: true }),
      ...Object.fromEntries(keywords),
    }
  }

  #own(place: Place, fills: boolean): ReturnType<Own> {
    const schema = place.schema as Keywords
    const properties = place.children.get('properties') ?? new Map<string, Place>()
    const constants = this.#constants(`${place.path}/pattern`)
    const expect = (key: string): string =>
      kindsOf((properties.get(key)?.schema ?? {}) as Keywords)
        .map(([words]) => words)
        .join(' or ') || 'a value'
    const rules: Rule[] = []
    const groups = [
      typeRules(schema, constants),
      numberRules(schema),
      stringRules(schema, constants),
      arrayRules(schema),
      mapRules(schema, expect),
    ]
    for (const group of groups) {
      for (const rule of group) {
        if (++this.#rules > MAX_RULES) throw invalidSchema(place.path, `at most ${MAX_RULES} rules`, 'more')
        rules.push(rule)
      }
    }
    const defaults = [...properties].map(([key, child]): [string, unknown] => [key, (child.schema as Keywords).default])
    return { rules, defaults: defaults.filter(([, content]) => fills && content !== undefined) }
  }

  #inPlace(place: Place, context: Context): Record<string, unknown> {
    const unsure = { ...context, fills: false }
    const trials = (keyword: string): Translated[] | undefined =>
      each(place, keyword, (child) => this.#trial(child, context))
    const [then, otherwise] = ['then', 'else'].map(
      (keyword) => each(place, keyword, (child) => this.#translate(child, unsure))?.[0],
    )
    const dependent = (child: Place, key: string): Translated =>
      conditional(demanding({ fails: _`!(${has(key)})`, expected: '' }), this.#translate(child, unsure))
    const allOf = [
      this.#references(place, context),
      each(place, 'allOf', (child) => this.#translate(child, context)),
      trials('if')?.map((condition) => conditional(condition, then, otherwise)),
      each(place, 'dependentSchemas', dependent),
      each(place, 'dependencies', dependent),
    ].flatMap((list) => list ?? [])
    return {
      allOf: allOf.length > 0 ? allOf : undefined,
      anyOf: trials('anyOf'),
      oneOf: trials('oneOf'),
      not: trials('not')?.[0],
    }
  }

  #references(place: Place, context: Context): Translated[] {
    return (['$ref', '$dynamicRef'] as const).flatMap((keyword) => {
      if ((place.schema as Keywords)[keyword] === undefined) return []
      const [target, name] = this.#document.resolve(place, keyword)
      const isDynamic = keyword === '$dynamicRef' && (target.schema as Keywords).$dynamicAnchor === name
      return [this.#call((isDynamic && context.scope.get(name)) || target, context)]
    })
  }

  #overItems(place: Place, context: Context): Record<string, unknown> {
    const { items, minContains = 1, maxContains } = place.schema as Keywords
    const all = (keyword: string): Translated[] | undefined =>
      each(place, keyword, (child) => this.#translate(child, context, 'no such item'))
    // Draft 7 has other names for the same two keywords.
    const [prefix, rest] = Array.isArray(items) ? ['items', 'additionalItems'] : ['prefixItems', 'items']
    const contains = each(place, 'contains', (child) => this.#trial(child, context))?.[0]
    return {
      prefixItems: all(prefix),
      items: all(rest)?.[0],
      unevaluatedItems: all('unevaluatedItems')?.[0],
      ...(contains && { contains, minContains, maxContains }),
    }
  }

  #overProperties(place: Place, context: Context): Record<string, unknown> {
    const names = [...(place.children.get('properties')?.keys() ?? [])]
    const known = names.length > 0 ? ` (there is ${clip(names.slice(0, 30).map(describe).join(', '), 250)})` : ''
    const one = (keyword: string): Translated | undefined =>
      each(place, keyword, (child) => this.#translate(child, context, `no such property${known}`))?.[0]
    const named = (keyword: string): (readonly [string, Translated])[] =>
      each(place, keyword, (child, key) => [key, this.#translate(child, context, 'no such property')] as const) ?? []
    const properties = named('properties')
    const patterns = named('patternProperties')
    // Ajv passes over the key `__proto__` in both maps, so it is spelled another way.
    const spelled = [
      ...patterns.map(
        ([source, child]) => [source === '__proto__' ? unused('(?:__proto__)', patterns) : source, child] as const,
      ),
      ...properties.flatMap(([key, child]) =>
        key === '__proto__' ? [[unused('^__proto__$', patterns), child] as const] : [],
      ),
    ]
    for (const [source] of spelled) this.#constants(`${place.path}/patternProperties${step(source)}`).pattern(source)
    return {
      properties:
        properties.length > 0 ? Object.fromEntries(properties.filter(([key]) => key !== '__proto__')) : undefined,
      patternProperties: spelled.length > 0 ? Object.fromEntries(spelled) : undefined,
      additionalProperties: one('additionalProperties'),
      unevaluatedProperties: one('unevaluatedProperties'),
      propertyNames: one('propertyNames'),
    }
  }
}

function each<T>(place: Place, keyword: string, convert: (child: Place, key: string) => T): T[] | undefined {
  const children = place.children.get(keyword)
  return children && Array.from(children, ([key, child]) => convert(child, key))
}

function conditional(condition: Translated, then: Translated = true, otherwise: Translated = true): Translated {
  return { ...demanding(), applies: true, when: [condition, then, otherwise] }
}

/** The same pattern, spelled unlike any of `taken`. */
function unused(source: string, taken: (readonly [string, unknown])[]): string {
  return taken.some(([other]) => other === source) ? unused(`${source}(?:)`, taken) : source
}
