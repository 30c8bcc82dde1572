import fc from 'fast-check'
import type { Plan, TypeId } from '../../../host/sandbox/component/plan.ts'

const narrowed = (value: bigint): number | bigint => (Number.isSafeInteger(Number(value)) ? Number(value) : value)

/** Any value of a type, in the form that lifting gives it. */
export function valuesOf(plan: Plan, id: TypeId): fc.Arbitrary<unknown> {
  const type = plan.types[id]
  const tagged = (tag: string, payload: TypeId | null): fc.Arbitrary<unknown> =>
    payload === null ? fc.constant({ tag }) : valuesOf(plan, payload).map((val) => ({ tag, val }))
  switch (type.kind) {
    case 'bool':
      return fc.boolean()
    case 'f32':
      return fc.float()
    case 'f64':
      return fc.double()
    case 'char':
      return fc.string({ unit: 'binary', minLength: 1, maxLength: 1 })
    case 'string':
      return fc.oneof(
        fc.string({ maxLength: 60, size: 'max' }),
        fc.string({ unit: 'binary' }),
        fc.constant('déjà\u0080'),
      )
    case 'list':
      return plan.types[type.element].kind === 'u8'
        ? fc.uint8Array()
        : fc.array(valuesOf(plan, type.element), { maxLength: 4 })
    case 'tuple':
      return fc.tuple(...type.items.map((item) => valuesOf(plan, item)))
    case 'record':
      return fc.record(Object.fromEntries(type.fields.map((field) => [field.name, valuesOf(plan, field.type)])))
    case 'enum':
      return fc.constantFrom(...type.names)
    case 'flags':
      return fc.subarray(type.names)
    case 'variant':
      return fc.oneof(...type.cases.map((each) => tagged(each.name, each.type)))
    case 'result':
      return fc.oneof(tagged('ok', type.ok), tagged('err', type.err))
    case 'option':
      if (plan.types[type.some].kind === 'option') return fc.oneof(tagged('none', null), tagged('some', type.some))
      return fc.option(valuesOf(plan, type.some))
    default: {
      const span = 2n ** BigInt(type.kind.slice(1))
      const min = type.kind.startsWith('s') ? -span / 2n : 0n
      return fc.bigInt({ min, max: min + span - 1n }).map(narrowed)
    }
  }
}

/** Types in WIT's own syntax, made of the given ones. */
export function typesOf(leaves: string[], depth = 3): fc.Arbitrary<string> {
  if (depth === 0) return fc.constantFrom(...leaves)
  const part = typesOf(leaves, depth - 1)
  return fc.oneof(
    part,
    part.map((element) => `list<${element}>`),
    part.map((some) => (some.startsWith('option') ? some : `option<${some}>`)),
    fc.tuple(part, part).map(([ok, err]) => `tuple<result<${ok}, ${err}>>`),
    fc.array(part, { minLength: 1, maxLength: 4 }).map((items) => `tuple<${items.join(', ')}>`),
  )
}
