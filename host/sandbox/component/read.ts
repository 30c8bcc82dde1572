import { MeterError } from '../../meter/error.ts'
import { Reader } from '../../meter/reader.ts'
import { Fault } from '../../wire/fault.ts'
import type { Plan } from './plan.ts'
import { CoreModules } from './read/core.ts'
import { placeOf } from './read/declare.ts'
import { Draft } from './read/draft.ts'
import { evaluate } from './read/evaluate.ts'
import { parseComponent } from './read/parse.ts'
import { DEFINITION_STEPS } from './read/parse-types.ts'
import type { Item } from './read/scope.ts'
import { withoutShim } from './read/shim.ts'

export { isComponent } from './read/parse.ts'

/**
 * Takes a component apart into its core modules, which are views of `bytes`, and the plan for linking them. It checks
 * all but the insides of those modules, and throws the Fault `invalid-plugin`.
 *
 * @example
 * const { modules, plan } = readComponent(bytes)
 * const compiled = await Promise.all(modules.map((module) => WebAssembly.compile(meter(module))))
 */
export function readComponent(bytes: Uint8Array): { modules: Uint8Array[]; plan: Plan } {
  const draft = new Draft()
  const modules = new CoreModules(draft)
  try {
    const body = parseComponent(new Reader(bytes), draft.effort)
    publish(draft, evaluate(draft, modules, { body }, 'host'), [])
    return { modules: withoutShim(draft.plan, modules.used), plan: draft.plan }
  } catch (error) {
    throw error instanceof MeterError ? Fault.from(error, 'invalid-plugin') : error
  }
}

/** Lists the exported functions, and names the exported resources. */
function publish(draft: Draft, exports: Map<string, Item>, path: string[]): void {
  for (const [name, item] of exports) {
    draft.effort.spend(DEFINITION_STEPS)
    const place = placeOf(draft, [...path, name])
    if (item.sort === 'func') draft.plan.exports.push({ ...place, type: item.type, target: item.target })
    else if (item.sort === 'instance') draft.effort.nested(() => publish(draft, item.exports, [...path, name]))
    else if (item.sort === 'type' && item.type.kind === 'resource') {
      const resource = draft.plan.resources[item.type.id]
      if (!resource.name) Object.assign(resource, place)
    }
  }
}
