import type { ServiceCall } from '../kernel/calls/registry.ts'
import { Fault } from '../wire/fault.ts'

/** A failure of the outside world, with the code that a program would go by. */
export function failure(code: string, message: string, transient = false): Fault {
  return new Fault('failed', message, { details: { code }, transient })
}

/** A refusal that no missing declaration explains. The auditors hear of it as of any other. */
export function denial(call: ServiceCall, need: string, words: string): Fault {
  const { name, plugin } = call.from
  const message = `${name} may not ${words}`
  plugin.kernel.bus.announce('plugin.denied', { plugin: name, need, capability: call.capability, message }, call)
  return new Fault('denied', message, { details: { plugin: name, need } })
}
