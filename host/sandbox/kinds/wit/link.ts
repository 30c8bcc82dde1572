import { type Awaitable, after, attempt } from '../../../wire/awaitable.ts'
import { decode } from '../../../wire/codec.ts'
import { Fault } from '../../../wire/fault.ts'
import { stringify } from '../../../wire/json.ts'
import { clip, describe, isPlain, Misfit } from '../../../wire/problem.ts'
import type { Entry, Result } from '../../boundary.ts'
import type { Code, Program } from '../../code.ts'
import type { Tagged } from '../../component/abi/value.ts'
import type { LinkedExport, ValueBinding } from '../../component/binding.ts'
import type { Plan, WitFunc } from '../../component/plan.ts'
import type { Machine } from '../../machine.ts'
import type { Wasi } from '../../wasi/wasi.ts'
import { componentProgram } from '../component-program.ts'
import { finder, notExported } from '../ids.ts'
import { failing, refusing } from '../results.ts'
import { functionsOf, outcomeOf } from './functions.ts'

const MAX_MESSAGE_LENGTH = 16_384

type Run = (entry: Entry) => Awaitable<void>

/** A component of any world. Its exports are capabilities, and capabilities meet its imports. */
export function linkComponent(code: Code, machine: Machine, wasi?: Wasi): Program {
  const plan = code.blueprint.plan as Plan
  const { offered, idFor } = functionsOf(plan)
  const resolve = (func: WitFunc): ValueBinding | undefined => {
    const id = idFor(func)
    return id === undefined ? undefined : importing(plan, func, id, machine)
  }
  return componentProgram(code, machine, wasi, resolve, ({ exports }) => {
    const find = finder(offered)
    const runs: Run[] = []
    return (entry) => {
      if (entry.kind !== 'call') return machine.take({})
      const index = find(entry.name)
      if (index === undefined) return machine.take(refusing(notExported(entry.name, offered.keys())))
      runs[index] ??= exporting(plan, plan.exports[index], exports[index], machine)
      return runs[index](entry)
    }
  })
}

const namesOf = (plan: Plan, func: WitFunc): string[] => plan.funcTypes[func.type].params.map(({ name }) => name)

function exporting(plan: Plan, func: WitFunc, linked: LinkedExport, machine: Machine): Run {
  const names = namesOf(plan, func)
  const mayFail = outcomeOf(plan, func).err !== undefined
  const finish = (value: unknown): void => hand(machine, value, mayFail)
  return ({ input }) => {
    let output: Awaitable<unknown>
    try {
      output = linked.call(...argumentsOf(decode(input, 'input'), names))
    } catch (error) {
      // Only the check of the arguments throws this. What an import throws reaches here as a trap.
      if (error instanceof Fault && error.code === 'invalid-input') return machine.take(refusing(error))
      throw error
    }
    return after(output, finish)
  }
}

function argumentsOf(input: unknown, names: string[]): unknown[] {
  const fields = input ?? {}
  const refuse = (found: unknown): never => {
    throw Misfit.fault(
      new Misfit(`an object with the parameters (${clip(names.join(', '), 200)})`, describe(found)),
      'input',
    )
  }
  if (typeof fields !== 'object' || !isPlain(fields)) return refuse(input)
  for (const key in fields) if (!names.includes(key)) refuse(key)
  return names.map((name) => (Object.hasOwn(fields, name) ? fields[name] : undefined))
}

function hand(machine: Machine, value: unknown, mayFail: boolean): void {
  try {
    if (!mayFail) machine.takeValue(value)
    else if ((value as Tagged).tag === 'ok') machine.takeValue((value as Tagged).val)
    else machine.take(failureOf((value as Tagged).val))
  } catch (error) {
    // Lifting counts a value in its own way, so one near the limit can pass there and not here.
    machine.take(refusing(Fault.from(error, 'invalid-output')))
  }
}

function failureOf(err: unknown): Result {
  const words = typeof err === 'string' ? err : `It returned an error${err === undefined ? '.' : `: ${stringify(err)}`}`
  return failing('err', clip(words, MAX_MESSAGE_LENGTH), err)
}

function importing(plan: Plan, func: WitFunc, id: string, machine: Machine): ValueBinding {
  const names = namesOf(plan, func)
  const { err } = outcomeOf(plan, func)
  const send = (values: unknown[]): Awaitable<unknown> =>
    machine.call(id, Object.fromEntries(names.map((name, index) => [name, values[index]])), true)

  /** A fault that the type has no way to say ends the guest. */
  function asError(error: unknown): Tagged {
    if (!(error instanceof Fault)) throw error
    if (typeof err !== 'number') return { tag: 'err' }
    if (plan.types[err].kind === 'string') return { tag: 'err', val: error.message }
    const val = error.code === 'failed' ? (error.details as { details?: unknown } | undefined)?.details : undefined
    if (val === undefined) throw error
    return { tag: 'err', val }
  }

  const asOk = (val: unknown): Tagged => ({ tag: 'ok', val })
  return {
    waits: true,
    call: (...values: unknown[]) => (err === undefined ? send(values) : attempt(() => send(values), asOk, asError)),
  }
}
