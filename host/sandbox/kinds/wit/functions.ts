import type { Plan, TypeId, WitFunc, WitType } from '../../component/plan.ts'
import { byId, idOf, importId, shortName } from '../ids.ts'

/** The functions of a component that can be capabilities, or be met by them. */
export interface Functions {
  /** Indexes into `Plan.exports`, by id. */
  offered: Map<string, number>
  /** The capability that meets an import, unless it is WASI's or takes or returns a resource. */
  idFor(func: WitFunc): string | undefined
  hasResources(func: WitFunc): boolean
}

export const isWasi = (func: WitFunc): boolean => func.interface.startsWith('wasi:')

export function partsOf(type: WitType): (TypeId | null)[] {
  if ('element' in type) return [type.element]
  if ('fields' in type) return type.fields.map((field) => field.type)
  if ('cases' in type) return type.cases.map((each) => each.type)
  if ('items' in type) return type.items
  if ('some' in type) return [type.some]
  return 'ok' in type ? [type.ok, type.err] : []
}

const known = new WeakMap<Plan, Functions>()

export function functionsOf(plan: Plan): Functions {
  const functions = known.get(plan) ?? survey(plan)
  known.set(plan, functions)
  return functions
}

function survey(plan: Plan): Functions {
  const holds: boolean[] = []
  const any = (ids: (TypeId | null)[]): boolean => ids.some((id) => id !== null && holds[id])
  for (const type of plan.types) holds.push('resource' in type || any(partsOf(type)))
  const typeHolds = plan.funcTypes.map(({ params, result }) => any([...params.map(({ type }) => type), result]))
  const hasResources = (func: WitFunc): boolean => typeHolds[func.type]

  const { exports } = plan
  const callable = [...exports.keys()].filter(
    (at) => exports[at].target.kind === 'lifted' && !hasResources(exports[at]),
  )
  return {
    offered: byId(callable, (at) => idOf(shortName(exports[at].interface), ...plainName(exports[at]))),
    idFor: (func) => (isWasi(func) || hasResources(func) ? undefined : importId(func.interface, func.name)),
    hasResources,
  }
}

/** `[static]counter.total` has the words `counter` and `total`. */
const plainName = ({ name }: WitFunc): string[] => name.replace(/^\[\w+]/, '').split('.')

/** What a function gives when it succeeds, and its `result` type if it has one. An `err` is a fault, not a value. */
export function outcomeOf(plan: Plan, func: WitFunc): { ok: TypeId | null; err?: TypeId | null } {
  const { result } = plan.funcTypes[func.type]
  const type = result === null ? undefined : plan.types[result]
  return type?.kind === 'result' ? type : { ok: result }
}
