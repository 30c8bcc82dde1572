import { Fault } from '../../wire/fault.ts'
import type { Plan, WitFunc } from '../component/plan.ts'
import { signatureOf } from '../component/signature.ts'

const VALUE = 'variant { msgpack(list<u8>), json(string) }'
const FAULT = `record { code: string, message: string, details: option<${VALUE}>, transient: bool }`
const RESULT = `result<${VALUE}, ${FAULT}>`

/** The functions of wit/plugin.wit. They are called by their layout in memory, so their types must be exactly these. */
const WORLD: Record<string, string> = {
  'registry.call': `func(capability: string, input: ${VALUE}) -> ${RESULT}`,
  'registry.begin': `func(capability: string, input: ${VALUE}) -> result<u32, ${FAULT}>`,
  'registry.next': `func() -> option<tuple<u32, ${RESULT}>>`,
  'registry.cancel': 'func(ticket: u32)',
  'bus.emit': `func(topic: string, payload: ${VALUE}) -> result<_, ${FAULT}>`,
  'bus.dispatch': `func(topic: string, payload: ${VALUE}) -> ${RESULT}`,
  'guest.lifecycle': `func(phase: string, input: ${VALUE}) -> ${RESULT}`,
  'guest.invoke': `func(capability: string, input: ${VALUE}) -> ${RESULT}`,
  'guest.on-event': `func(topic: string, payload: ${VALUE}, meta: ${VALUE}) -> ${RESULT}`,
}

export const EXPORTS = { lifecycle: 'guest.lifecycle', call: 'guest.invoke', event: 'guest.on-event' }

/** Such as `registry.call`, for a function of the contract. */
export function contractName(func: Pick<WitFunc, 'interface' | 'name'>): string | undefined {
  const [, part] = /^mortise:plugin\/(\w+)@0\.1\.\d+$/.exec(func.interface) ?? []
  return part && `${part}.${func.name}`
}

/** Refuses a component that is not of the `plugin` world. */
export function checkWorld(plan: Plan): void {
  const advice = 'Build it with mortise build, or against wit/plugin.wit.'
  for (const name of Object.values(EXPORTS)) {
    const func = plan.exports.find((one) => contractName(one) === name)
    if (func?.target.kind !== 'lifted') throw new Fault('invalid-plugin', `It does not export ${name}. ${advice}`)
  }
  for (const func of [...plan.imports, ...plan.exports]) {
    const name = contractName(func) ?? ''
    if (Object.hasOwn(WORLD, name) && signatureOf(plan, func) !== WORLD[name]) {
      throw new Fault('invalid-plugin', `Its ${name} has another type than the contract's. ${advice}`)
    }
  }
}
