import type { Encoding, Named, Primitive } from '../plan.ts'

export type CoreExternSort = 'core func' | 'core table' | 'core memory' | 'core global' | 'core tag'
export type ExternSort = 'core module' | 'func' | 'type' | 'component' | 'instance'
/** Each sort has an index space of its own. */
export type Sort = CoreExternSort | ExternSort | 'core type' | 'core instance'

export interface Reference {
  sort: Sort
  index: number
}

export interface NamedReference extends Reference {
  name: string
}

/** What an import or export must be. The index is that of its type, or null for any resource. */
export interface Extern {
  sort: ExternSort
  index: number | null
}

/** A primitive, or an index into the types. */
export type ValueReference = Primitive | number

export type ValueSyntax =
  | { kind: Primitive }
  | { kind: 'list' | 'option'; of: ValueReference }
  | { kind: 'record'; fields: Named<ValueReference>[] }
  | { kind: 'tuple'; items: ValueReference[] }
  | { kind: 'variant'; cases: Named<ValueReference | null>[] }
  | { kind: 'enum' | 'flags'; names: string[] }
  | { kind: 'result'; ok: ValueReference | null; err: ValueReference | null }
  | { kind: 'own' | 'borrow'; resource: number }

export interface CanonOptions {
  encoding?: Encoding
  memory?: number
  realloc?: number
  postReturn?: number
}

/** What a component, and also the type of a component or instance, may hold. */
export type Declaration =
  | { is: 'core type' }
  | { is: 'value type'; type: ValueSyntax }
  | { is: 'func type'; params: Named<ValueReference>[]; result: ValueReference | null }
  | { is: 'instance type' | 'component type'; body: Costed<Member>[] }
  | { is: 'export alias'; sort: Sort; from: 'instance' | 'core instance'; index: number; name: string }
  | { is: 'outer alias'; sort: Sort; levels: number; index: number }

export type Member = Declaration | { is: 'extern'; name: string; extern: Extern }

export type Canon =
  | { is: 'lift'; func: number; options: CanonOptions; type: number }
  | { is: 'lower'; func: number; options: CanonOptions }
  | { is: 'resource.new' | 'resource.drop' | 'resource.rep'; type: number }

export type Definition =
  | Declaration
  | Canon
  | { is: 'resource type'; destructor: number | null }
  | { is: 'core module'; bytes: Uint8Array }
  | { is: 'component'; body: Costed<Definition>[] }
  | { is: 'core instantiation' | 'instantiation'; index: number; args: NamedReference[] }
  | { is: 'core instance' | 'instance'; exports: NamedReference[] }
  | { is: 'import'; name: string; extern: Extern }
  | { is: 'export'; name: string; item: Reference; extern: Extern | null }

/** With the steps that one evaluation of it takes. */
export interface Costed<T> {
  node: T
  cost: number
}
