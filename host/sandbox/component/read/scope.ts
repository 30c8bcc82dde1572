import type { External } from '../../../meter/describe.ts'
import type { CoreItem, Target } from '../plan.ts'
import { invalid, quote } from './limits.ts'
import type { CoreExternSort, Costed, Definition, Member, NamedReference, Sort } from './syntax.ts'

export type CoreExtern = { [S in CoreExternSort]: { sort: S; item: CoreItem; type: External['type'] } }[CoreExternSort]

/** A type is known by its index in the plan, except those whose resources differ with each use. */
export type Type =
  | { kind: 'value' | 'func' | 'resource'; id: number }
  | { kind: 'instance' | 'component'; body: Costed<Member>[]; outer: Enclosure }

/** What an index stands for, once it is evaluated. */
export type Item =
  | CoreExtern
  | { sort: 'core type' }
  | { sort: 'core module'; bytes: Uint8Array }
  | { sort: 'core instance'; exports: { get(name: string): Item | undefined } }
  | { sort: 'func'; type: number; target: Target }
  | { sort: 'type'; type: Type }
  | { sort: 'component'; body: Costed<Definition>[]; outer: Enclosure }
  | { sort: 'instance'; exports: Map<string, Item> }

export type ItemOf<S extends Sort> = Extract<Item, { sort: S }>

/** A scope as it was when something was defined in it: nothing can refer to itself or to what comes later. */
export interface Enclosure {
  scope: Scope
  size: number
}

/** The index spaces of one component instance, or of one use of an instance type. */
export class Scope {
  readonly #outer: Enclosure | undefined
  readonly #spaces = new Map<Sort, { item: Item; order: number }[]>()
  #size = 0

  constructor(outer?: Enclosure) {
    this.#outer = outer
  }

  add(item: Item): void {
    const space = this.#spaces.get(item.sort) ?? []
    space.push({ item, order: this.#size++ })
    this.#spaces.set(item.sort, space)
  }

  get<S extends Sort>(sort: S, index: number, size = this.#size): ItemOf<S> {
    const entry = this.#spaces.get(sort)?.[index]
    return entry && entry.order < size ? (entry.item as ItemOf<S>) : invalid(`there is no ${sort} ${index}`)
  }

  type<K extends Type['kind']>(kind: K, index: number): Type & { kind: K } {
    const { type } = this.get('type', index)
    return type.kind === kind ? (type as Type & { kind: K }) : invalid(`type ${index} is not a ${kind} type`)
  }

  outer(levels: number, sort: Sort, index: number): Item {
    let at = this.enclose()
    for (let level = 0; level < levels; level++)
      at = at.scope.#outer ?? invalid('an alias reaches past the outermost component')
    return at.scope.get(sort, index, at.size)
  }

  enclose(): Enclosure {
    return { scope: this, size: this.#size }
  }

  /** The arguments of an instantiation, or the exports of an instance, by name. */
  collect(references: NamedReference[], allowed: readonly Sort[]): Map<string, Item> {
    const items = new Map<string, Item>()
    for (const { name, sort, index } of references) {
      if (!allowed.includes(sort)) invalid(`${quote(name)} cannot be a ${sort}`)
      addUnique(items, name, this.get(sort, index))
    }
    return items
  }
}

export function addUnique(items: Map<string, Item>, name: string, item: Item): void {
  if (items.has(name)) invalid(`the name ${quote(name)} is used twice`)
  items.set(name, item)
}

/** The item, if it is there and of the right sort. */
export function expectSort<S extends Sort>(item: Item | undefined, sort: S, name: string): ItemOf<S> {
  if (!item) invalid(`${quote(name)} is missing`)
  return item.sort === sort ? (item as ItemOf<S>) : invalid(`${quote(name)} is of the sort ${item.sort}, not ${sort}`)
}
