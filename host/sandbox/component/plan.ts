/** Changes whenever a stored plan would be read differently. */
export const PLAN_VERSION = 1

/** An index into `Plan.types`. Each type is there once, after its parts, so equal types have equal ids. */
export type TypeId = number

export type Integer = 's8' | 'u8' | 's16' | 'u16' | 's32' | 'u32' | 's64' | 'u64'
export type Primitive = 'bool' | Integer | 'f32' | 'f64' | 'char' | 'string'

export interface Named<T> {
  name: string
  type: T
}

export type WitType =
  | { kind: Primitive }
  | { kind: 'list'; element: TypeId }
  | { kind: 'record'; fields: Named<TypeId>[] }
  | { kind: 'tuple'; items: TypeId[] }
  | { kind: 'variant'; cases: Named<TypeId | null>[] }
  | { kind: 'enum' | 'flags'; names: string[] }
  | { kind: 'option'; some: TypeId }
  | { kind: 'result'; ok: TypeId | null; err: TypeId | null }
  | { kind: 'own' | 'borrow'; resource: number }

export interface FuncType {
  params: Named<TypeId>[]
  result: TypeId | null
}

/** A function that the component imports or exports. */
export interface WitFunc {
  /** Such as `wasi:io/streams@0.2.3`. Empty for a function of the world itself; nested instances are joined by `#`. */
  interface: string
  /** Such as `get-stdout` or `[method]output-stream.write`. */
  name: string
  /** An index into `Plan.funcTypes`. */
  type: number
}

export interface Resource {
  /** Where it was imported or first exported. Both are empty for one that stays inside the component. */
  interface: string
  name: string
  /** The component instance that defines it, or null for one of the host's. */
  owner: number | null
  destructor: CoreExport | null
}

/** An export of one of `Plan.instances`. */
export interface CoreExport {
  instance: number
  name: string
}

/** Something that core code can import: an export of an earlier core instance, or one of `Plan.trampolines`. */
export type CoreItem = CoreExport | { trampoline: number }

export type Encoding = 'utf8' | 'utf16' | 'latin1+utf16'

/** Where the values of a function live, when they do not fit in its core parameters and result. */
export interface MemoryOptions {
  memory: CoreExport | null
  realloc: CoreExport | null
  encoding: Encoding
}

/** One side of a call: the component instance whose handles it uses, and an index into `Plan.memories`. */
export interface Side {
  owner: number
  memory: number
}

/** A core function that a component offers under a WIT type. */
export interface Lifted extends Side {
  type: number
  core: CoreExport
  postReturn: CoreExport | null
}

/** What stands behind a function: `Plan.imports[index]` on the host, or `Plan.lifted[index]` in a component instance. */
export interface Target {
  kind: 'import' | 'lifted'
  index: number
}

export interface BuiltIn {
  kind: 'resource.new' | 'resource.rep' | 'resource.drop'
  owner: number
  resource: number
}

/** A core function that the linker provides: a call to a target, or a resource built-in. */
export type Trampoline = (Target & Side) | BuiltIn

export interface CoreInstance {
  module: number
  imports: { module: string; name: string; item: CoreItem }[]
}

/**
 * A component with its nesting, aliases and index spaces evaluated away, as plain JSON. All in it has been checked.
 *
 * @example
 * const { plan } = readComponent(bytes)
 * plan.exports.map((func) => `${func.name}: ${signatureOf(plan, func)}`)
 */
export interface Plan {
  version: typeof PLAN_VERSION
  types: WitType[]
  funcTypes: FuncType[]
  resources: Resource[]
  imports: WitFunc[]
  exports: (WitFunc & { target: Target })[]
  /** How many component instances there are, the outermost included. */
  owners: number
  /** In the order in which they are made. */
  instances: CoreInstance[]
  memories: MemoryOptions[]
  lifted: Lifted[]
  trampolines: Trampoline[]
}
