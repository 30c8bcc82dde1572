import { Fault } from '../../wire/fault.ts'
import { clip } from '../../wire/problem.ts'
import type { Binding, Linked, LinkOptions } from './binding.ts'
import { callOut } from './calls.ts'
import { Export } from './exports.ts'
import type { CoreFunction } from './guard.ts'
import type { CoreInstance, Plan, WitFunc } from './plan.ts'
import { builtIn, dropHeld } from './resources.ts'
import { qualifiedName } from './signature.ts'
import { Wiring } from './wiring.ts'

/** A message names this many unmet imports, and its details name all of them. */
const MAX_NAMED = 100

/**
 * Makes one instance of a component, and runs its start functions. `modules` are those from `readComponent`, metered
 * and compiled. Imports that `options.resolve` does not meet are all named in one Fault `invalid-plugin`.
 *
 * @example
 * const linked = link(plan, compiled, { budget, suspend: false, fail, resolve: (from, name) => bindings[from]?.[name] })
 * linked.exports[0].call('# Hi')
 */
export function link(plan: Plan, modules: WebAssembly.Module[], options: LinkOptions): Linked {
  const wiring = new Wiring(plan, options, resolveImports(plan, options))
  const trampolines: CoreFunction[] = []

  function trampoline(index: number): CoreFunction {
    const planned = plan.trampolines[index]
    trampolines[index] ??= 'resource' in planned ? builtIn(wiring, planned) : callOut(wiring, planned)
    return trampolines[index]
  }

  function importsOf(instance: CoreInstance): WebAssembly.Imports {
    // The names are the component's to choose, and one may be __proto__.
    const imports: WebAssembly.Imports = Object.create(null)
    for (const { module, name, item } of instance.imports) {
      imports[module] ??= Object.create(null)
      imports[module][name] = 'trampoline' in item ? trampoline(item.trampoline) : wiring.core(item)
    }
    return imports
  }

  const { guard, instances } = wiring
  guard.allow(() => {
    for (const planned of plan.instances) instances.push(guard.instantiate(modules[planned.module], importsOf(planned)))
  })
  wiring.attachMemories()
  return {
    exports: plan.exports.map((func) => new Export(wiring, func)),
    instances,
    handles: wiring.handles,
    drop: (handle) => dropHeld(wiring, handle),
  }
}

/** A component may declare imports that it never calls. Only those that it lowers need a binding. */
function resolveImports(plan: Plan, options: LinkOptions): Map<number, Binding> {
  const bindings = new Map<number, Binding>()
  const unmet = new Set<WitFunc>()
  for (const planned of plan.trampolines) {
    if (planned.kind !== 'import' || bindings.has(planned.index)) continue
    const func = plan.imports[planned.index]
    const binding = options.resolve(func.interface, func.name, func)
    if (binding) bindings.set(planned.index, binding)
    else unmet.add(func)
  }
  if (unmet.size === 0) return bindings
  const names = [...unmet].map((func) => clip(qualifiedName(func), 200))
  const list = names.slice(0, MAX_NAMED).join(', ') + (names.length > MAX_NAMED ? ', and more' : '')
  const message = `The component imports what nothing provides: ${list}. Provide each, or build it without them.`
  throw new Fault('invalid-plugin', message, { details: { unmet: names } })
}
