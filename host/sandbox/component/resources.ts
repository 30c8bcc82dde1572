import { type Awaitable, after } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import { FUEL } from './abi/boundary.ts'
import type { CoreFunction } from './guard.ts'
import type { BuiltIn } from './plan.ts'
import { qualifiedName } from './signature.ts'
import type { Wiring } from './wiring.ts'

/** A destructor may drop other resources. Under JSPI each level has a stack of its own, so no overflow would end it. */
const MAX_DESTRUCTOR_DEPTH = 64

/** The core function for `resource.new`, `resource.rep` or `resource.drop`. */
export function builtIn(wiring: Wiring, { kind, owner, resource }: BuiltIn): CoreFunction {
  const { guard } = wiring
  const table = wiring.handles.tables[owner]
  const drops = kind === 'resource.drop'
  const destroy = drops ? destructorOf(wiring, resource, owner) : undefined

  function run(argument: number): unknown {
    guard.budget.charge(FUEL.call)
    if (kind === 'resource.new') return table.add(resource, argument, true)
    if (kind === 'resource.rep') return table.get(argument, resource).rep
    const { own, rep } = table.remove(argument, resource)
    return own ? destroy?.(rep) : undefined
  }

  return guard.import(run, drops && wiring.plan.resources[resource].destructor !== null)
}

/** Drops a resource of the guest's that the host holds. */
export function dropHeld(wiring: Wiring, handle: number): Awaitable<void> {
  const { host } = wiring.handles
  const resource = Number.isInteger(handle) ? host.find(handle)?.resource : undefined
  if (resource === undefined) throw new Fault('invalid-input', `${handle} is not the handle of an open resource.`)
  return destructorOf(wiring, resource, null)(host.take(handle, resource))
}

/** What ends a resource when the component instance `dropper`, or the host, lets go of it. */
function destructorOf(wiring: Wiring, id: number, dropper: number | null): (rep: unknown) => Awaitable<void> {
  const resource = wiring.plan.resources[id]
  const { owner, destructor } = resource
  if (owner === null) return (rep) => void wiring.options.drop?.(qualifiedName(resource), rep)
  if (!destructor) return () => {}
  const core = wiring.guard.export(wiring.core<(rep: unknown) => void>(destructor))
  const entered = owner === dropper ? undefined : wiring.handles.tables[owner]
  return (rep) => {
    if (++wiring.destructors > MAX_DESTRUCTOR_DEPTH) {
      throw new Fault('trap', `The plugin ran more than ${MAX_DESTRUCTOR_DEPTH} destructors, one inside the other.`)
    }
    entered?.enter()
    return after(core(rep), () => {
      entered?.leave()
      wiring.destructors--
    })
  }
}
