import { type Awaitable, after } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import { FUEL } from './abi/boundary.ts'
import type { CoreValue } from './abi/flat.ts'
import { Lifter } from './abi/lift.ts'
import { Lowerer } from './abi/lower.ts'
import type { Binding, ValueBinding } from './binding.ts'
import type { CoreFunction } from './guard.ts'
import type { Lifted, Side, Target, WitFunc } from './plan.ts'
import type { Wiring } from './wiring.ts'

/** A function on values that are known to fit its type. */
export type Callee = (values: unknown[]) => Awaitable<unknown>

/** A call into a component instance, by the host or by another component instance. */
export function callInto(wiring: Wiring, lifted: Lifted, byHost: boolean): Callee {
  const { guard } = wiring
  const shape = wiring.shape(lifted.type)
  const boundary = wiring.boundary(lifted, byHost)
  const lowerer = new Lowerer(boundary)
  const lifter = new Lifter(boundary)
  const core = guard.export(wiring.core<(...args: CoreValue[]) => CoreValue>(lifted.core))
  const postReturn = lifted.postReturn && wiring.core(lifted.postReturn)

  function finish(result: unknown): unknown {
    if (byHost) boundary.handles.host.reclaim()
    const value = lifter.result(shape, result as CoreValue)
    if (postReturn) guard.confine(postReturn, result)
    boundary.table.leave()
    return value
  }

  return (values) => {
    boundary.table.enter()
    return after(core(...guard.allow(() => lowerer.params(shape, values))), finish)
  }
}

/** The core function through which a component instance calls the host or another component instance. */
export function callOut(wiring: Wiring, from: Target & Side): CoreFunction {
  const { plan, guard } = wiring
  if (from.kind === 'lifted') {
    // Any guest code may run out of its slice of fuel, so a call between components can always suspend.
    const lifted = plan.lifted[from.index]
    return guard.import(lowered(wiring, from, lifted.type, callInto(wiring, lifted, false)), true)
  }
  const func = plan.imports[from.index]
  const binding = wiring.bindings.get(from.index) as Binding
  if ('raw' in binding) return guard.import(binding.raw(wiring.memory(from.memory)), binding.waits)
  return guard.import(lowered(wiring, from, func.type, callHost(wiring, func, binding)), binding.waits)
}

function callHost(wiring: Wiring, func: WitFunc, binding: ValueBinding): Callee {
  const { result } = wiring.shape(func.type)
  const mayWait = binding.waits && wiring.options.suspend

  function checked(value: unknown): unknown {
    if (result) wiring.checker.check(result, value, 'output')
    return value
  }

  return (values) => {
    const value = binding.call(...(values as never[]))
    if (mayWait || !(value instanceof Promise)) return after(value, checked)
    value.catch(() => {})
    throw new Fault('unavailable', `The import ${func.name} has to wait, and the plugin cannot wait in this placement.`)
  }
}

function lowered(wiring: Wiring, from: Target & Side, type: number, callee: Callee): CoreFunction {
  const shape = wiring.shape(type)
  const boundary = wiring.boundary(from, from.kind === 'import')
  const lifter = new Lifter(boundary)
  const lowerer = new Lowerer(boundary)
  return (...args: CoreValue[]) => {
    boundary.budget.charge(FUEL.call)
    return after(callee(lifter.params(shape, args)), (value) => {
      boundary.table.reclaim()
      return wiring.guard.allow(() => lowerer.result(shape, value, args))
    })
  }
}
