import type { Named, TypeId, WitType } from '../plan.ts'
import { signatureOf } from '../signature.ts'
import type { Draft } from './draft.ts'
import { invalid, quote } from './limits.ts'
import { addUnique, expectSort, type Item, Scope } from './scope.ts'
import type { Declaration, Extern, Sort, ValueReference, ValueSyntax } from './syntax.ts'

const OUTER_SORTS: Sort[] = ['type', 'core type', 'core module', 'component']

/** Evaluates a type or an alias. */
export function declare(draft: Draft, scope: Scope, node: Declaration): Item {
  switch (node.is) {
    case 'core type':
      return { sort: 'core type' }
    case 'value type':
      return { sort: 'type', type: { kind: 'value', id: valueType(draft, scope, node.type) } }
    case 'func type': {
      const params = node.params.map(({ name, type }) => ({ name, type: typeIdOf(draft, scope, type) }))
      const result = node.result === null ? null : typeIdOf(draft, scope, node.result)
      return { sort: 'type', type: { kind: 'func', id: draft.funcType({ params, result }) } }
    }
    case 'instance type':
    case 'component type': {
      const kind = node.is === 'instance type' ? 'instance' : 'component'
      return { sort: 'type', type: { kind, body: node.body, outer: scope.enclose() } }
    }
    case 'export alias':
      return expectSort(scope.get(node.from, node.index).exports.get(node.name), node.sort, node.name)
    case 'outer alias':
      if (!OUTER_SORTS.includes(node.sort)) invalid(`an outer alias cannot be of the sort ${node.sort}`)
      return scope.outer(node.levels, node.sort, node.index)
  }
}

/**
 * The item that meets an import or an export's stated type. `given` is checked against that type and narrowed to it,
 * which also says what each of its abstract resources is. For `'host'`, the functions and resources are made up and
 * noted in the plan. `path` is the names that lead to it.
 */
export function meet(
  draft: Draft,
  scope: Scope,
  extern: Extern,
  given: Item | undefined | 'host',
  path: string[],
): Item {
  const { plan } = draft
  const { sort, index } = extern
  const place = placeOf(draft, path)
  const label = path.join('#')

  if (index === null) {
    if (given === 'host') {
      const id = plan.resources.push({ ...place, owner: null, destructor: null }) - 1
      return { sort: 'type', type: { kind: 'resource', id } }
    }
    const item = expectSort(given, 'type', label)
    return item.type.kind === 'resource' ? item : invalid(`${quote(label)} is not a resource`)
  }

  switch (sort) {
    case 'type': {
      const wanted = scope.get('type', index)
      const { type } = given === 'host' ? wanted : expectSort(given, sort, label)
      const same = type.kind === wanted.type.kind && (!('id' in type) || type.id === scope.type(type.kind, index).id)
      return same ? wanted : invalid(`${quote(label)} is not the type that is expected`)
    }
    case 'func': {
      const type = scope.type('func', index).id
      if (given === 'host')
        return { sort, type, target: { kind: 'import', index: plan.imports.push({ ...place, type }) - 1 } }
      const func = expectSort(given, sort, label)
      if (func.type === type) return func
      return invalid(`${quote(label)} is ${signatureOf(plan, func)}, where ${signatureOf(plan, { type })} is expected`)
    }
    case 'instance': {
      const { body, outer } = scope.type('instance', index)
      const offered = given === 'host' ? given : expectSort(given, sort, label).exports
      const inner = new Scope(outer)
      const exports = new Map<string, Item>()
      for (const { node, cost } of body) {
        draft.effort.spend(cost)
        if (node.is === 'extern') {
          const part = offered === 'host' ? offered : offered.get(node.name)
          const item = draft.effort.nested(() => meet(draft, inner, node.extern, part, [...path, node.name]))
          addUnique(exports, node.name, item)
          inner.add(item)
        } else inner.add(declare(draft, inner, node))
      }
      return { sort, exports }
    }
    default:
      // Wherever it is instantiated, a module or component is checked by what it really imports and exports.
      if (sort === 'component') scope.type('component', index)
      else scope.get('core type', index)
      if (given === 'host') invalid(`it imports ${quote(label)}, a ${sort}, which only a composition can supply`)
      return expectSort(given, sort, label)
  }
}

/** The interface and the name of what these names lead to. */
export function placeOf(draft: Draft, path: string[]): { interface: string; name: string } {
  for (const name of path) draft.effort.spend(name.length)
  return { interface: path.slice(0, -1).join('#'), name: path[path.length - 1] }
}

function typeIdOf(draft: Draft, scope: Scope, reference: ValueReference): TypeId {
  return typeof reference === 'number' ? scope.type('value', reference).id : draft.type({ kind: reference }, [])
}

function valueType(draft: Draft, scope: Scope, syntax: ValueSyntax): TypeId {
  const parts: TypeId[] = []
  const part = (reference: ValueReference): TypeId => parts[parts.push(typeIdOf(draft, scope, reference)) - 1]
  const payload = (reference: ValueReference | null): TypeId | null => (reference === null ? null : part(reference))
  const named = <A, B>(items: Named<A>[], map: (type: A) => B): Named<B>[] =>
    items.map(({ name, type }) => ({ name, type: map(type) }))

  function resolved(): WitType {
    const { kind } = syntax
    switch (kind) {
      case 'list':
        return { kind, element: part(syntax.of) }
      case 'option':
        return { kind, some: part(syntax.of) }
      case 'record':
        return { kind, fields: named(syntax.fields, part) }
      case 'variant':
        return { kind, cases: named(syntax.cases, payload) }
      case 'tuple':
        return { kind, items: syntax.items.map(part) }
      case 'result':
        return { kind, ok: payload(syntax.ok), err: payload(syntax.err) }
      case 'own':
      case 'borrow':
        return { kind, resource: scope.type('resource', syntax.resource).id }
      default:
        return syntax
    }
  }

  return draft.type(resolved(), parts)
}
