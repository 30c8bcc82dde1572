import { Canons } from './canon.ts'
import type { CoreModules } from './core.ts'
import { declare, meet } from './declare.ts'
import type { Draft } from './draft.ts'
import { invalid, quote, within } from './limits.ts'
import { addUnique, type Enclosure, type Item, Scope } from './scope.ts'
import type { Costed, Definition, Sort } from './syntax.ts'

const CORE_EXTERNS: Sort[] = ['core func', 'core table', 'core memory', 'core global', 'core tag']
const EXTERNS: Sort[] = ['core module', 'func', 'type', 'component', 'instance']

/**
 * Instantiates a component symbolically, and returns its exports. A nested component is evaluated anew for each of
 * its instances, with the real arguments, so every type is concrete and comparing two is comparing their ids.
 */
export function evaluate(
  draft: Draft,
  modules: CoreModules,
  component: { body: Costed<Definition>[]; outer?: Enclosure },
  args: Map<string, Item> | 'host',
): Map<string, Item> {
  const owner = draft.plan.owners++
  within('componentInstances', draft.plan.owners)
  const scope = new Scope(component.outer)
  const canons = new Canons(draft, scope, owner)
  const imports = new Map<string, Item>()
  const exports = new Map<string, Item>()

  function define(node: Definition): Item {
    switch (node.is) {
      case 'core module':
        return { sort: 'core module', bytes: node.bytes }
      case 'component':
        return { sort: 'component', body: node.body, outer: scope.enclose() }
      case 'core instance':
        return { sort: 'core instance', exports: scope.collect(node.exports, CORE_EXTERNS) }
      case 'instance':
        return { sort: 'instance', exports: scope.collect(node.exports, EXTERNS) }
      case 'core instantiation':
        return modules.instantiate(
          scope.get('core module', node.index).bytes,
          scope.collect(node.args, ['core instance']),
        )
      case 'instantiation': {
        const inner = scope.get('component', node.index)
        const given = scope.collect(node.args, EXTERNS)
        return { sort: 'instance', exports: draft.effort.nested(() => evaluate(draft, modules, inner, given)) }
      }
      case 'import': {
        const item = meet(draft, scope, node.extern, args === 'host' ? args : args.get(node.name), [node.name])
        addUnique(imports, node.name, item)
        return item
      }
      case 'export': {
        if (!EXTERNS.includes(node.item.sort)) invalid(`${quote(node.name)} cannot be a ${node.item.sort}`)
        const whole = scope.get(node.item.sort, node.item.index)
        const item = node.extern ? meet(draft, scope, node.extern, whole, [node.name]) : whole
        addUnique(exports, node.name, item)
        return item
      }
      case 'resource type':
        return canons.resource(node.destructor)
      case 'lift':
      case 'lower':
      case 'resource.new':
      case 'resource.drop':
      case 'resource.rep':
        return canons.define(node)
      default:
        return declare(draft, scope, node)
    }
  }

  for (const { node, cost } of component.body) {
    draft.effort.spend(cost)
    scope.add(define(node))
  }
  return exports
}
