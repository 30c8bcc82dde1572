import type { FuncType, Plan, Primitive, TypeId, WitType } from '../plan.ts'

export type CoreType = 'i32' | 'i64' | 'f32' | 'f64'

/** The canonical ABI passes parameters through memory when they flatten to more core values than this. */
const MAX_FLAT_PARAMS = 16

/** How the canonical ABI lays a type out. Every kind has every field, so that the code that walks them stays fast. */
export interface Shape {
  kind: WitType['kind']
  size: number
  align: number
  /** Its core values. Past `MAX_FLAT_PARAMS`, only that there are too many matters, so the list is cut. */
  flat: CoreType[]
  /** A list's element, or the fields of a record or tuple. */
  parts: Shape[]
  /** Where each field begins. For a type with cases, the one place where their payloads begin. */
  offsets: number[]
  /** The payload of each case of a variant, enum, option or result. */
  cases: (Shape | null)[]
  /** The names of its fields, cases or flags, and the index of each. */
  names: string[]
  indexes: Map<string, number>
  /** The size of the number that says which case it is, or which flags are set. */
  tagSize: number
  resource: number
  /** There is a string or a list in it somewhere. */
  pointers: boolean
}

export interface FuncShape {
  /** The parameters, as the fields of a tuple. */
  params: Shape
  result: Shape | null
  paramsInMemory: boolean
  resultInMemory: boolean
}

const PRIMITIVES: Record<Exclude<Primitive, 'string'>, [size: number, flat: CoreType]> = {
  bool: [1, 'i32'],
  s8: [1, 'i32'],
  u8: [1, 'i32'],
  s16: [2, 'i32'],
  u16: [2, 'i32'],
  s32: [4, 'i32'],
  u32: [4, 'i32'],
  s64: [8, 'i64'],
  u64: [8, 'i64'],
  f32: [4, 'f32'],
  f64: [8, 'f64'],
  char: [4, 'i32'],
}

/** The shape of a type, given the shapes of the types before it. */
export function shapeOf(type: WitType, shapes: Shape[]): Shape {
  const { kind } = type
  const payload = (id: TypeId | null): Shape | null => (id === null ? null : shapes[id])
  switch (kind) {
    case 'string':
      return shape(kind, 8, 4, ['i32', 'i32'], { pointers: true })
    case 'list':
      return shape(kind, 8, 4, ['i32', 'i32'], { pointers: true, parts: [shapes[type.element]] })
    case 'record':
      return withFields(
        kind,
        type.fields.map((field) => field.name),
        type.fields.map((field) => shapes[field.type]),
      )
    case 'tuple':
      return withFields(
        kind,
        [],
        type.items.map((id) => shapes[id]),
      )
    case 'variant':
      return withCases(
        kind,
        type.cases.map((each) => each.name),
        type.cases.map((each) => payload(each.type)),
      )
    case 'enum':
      return withCases(
        kind,
        type.names,
        type.names.map(() => null),
      )
    case 'option':
      return withCases(kind, ['none', 'some'], [null, shapes[type.some]])
    case 'result':
      return withCases(kind, ['ok', 'err'], [payload(type.ok), payload(type.err)])
    case 'flags': {
      const tagSize = sizeOfBits(type.names.length)
      return shape(kind, tagSize, tagSize, ['i32'], { names: type.names, tagSize })
    }
    case 'own':
    case 'borrow':
      return shape(kind, 4, 4, ['i32'], { resource: type.resource })
    default: {
      const [size, flat] = PRIMITIVES[kind]
      return shape(kind, size, size, [flat], {})
    }
  }
}

export function funcShapeOf(type: FuncType, shapes: Shape[]): FuncShape {
  const params = withFields(
    'tuple',
    type.params.map((each) => each.name),
    type.params.map((each) => shapes[each.type]),
  )
  const result = type.result === null ? null : shapes[type.result]
  return {
    params,
    result,
    paramsInMemory: params.flat.length > MAX_FLAT_PARAMS,
    resultInMemory: result !== null && result.flat.length > 1,
  }
}

const known = new WeakMap<Plan, FuncShape[]>()

/** The shape of each of `plan.funcTypes`, worked out once for all the instances of a plan. */
export function funcShapesOf(plan: Plan): FuncShape[] {
  let funcs = known.get(plan)
  if (!funcs) {
    const shapes: Shape[] = []
    for (const type of plan.types) shapes.push(shapeOf(type, shapes))
    funcs = plan.funcTypes.map((type) => funcShapeOf(type, shapes))
    known.set(plan, funcs)
  }
  return funcs
}

/** An option is its value or null, unless that value may itself be null. */
export function isNullable({ kind, cases }: Shape): boolean {
  return kind === 'option' && cases[1]?.kind !== 'option'
}

function withFields(kind: Shape['kind'], names: string[], parts: Shape[]): Shape {
  let size = 0
  let align = 1
  const flat: CoreType[] = []
  const offsets = parts.map((part) => {
    if (flat.length <= MAX_FLAT_PARAMS) flat.push(...part.flat)
    align = Math.max(align, part.align)
    size = alignTo(size, part.align) + part.size
    return size - part.size
  })
  const pointers = parts.some((part) => part.pointers)
  return shape(kind, alignTo(size, align), align, flat, { names, parts, offsets, pointers })
}

function withCases(kind: Shape['kind'], names: string[], cases: (Shape | null)[]): Shape {
  const tagSize = sizeOfBits(Math.log2(cases.length))
  let size = 0
  let align = tagSize
  const joined: CoreType[] = []
  for (const payload of cases) {
    if (!payload) continue
    size = Math.max(size, payload.size)
    align = Math.max(align, payload.align)
    for (const [index, type] of payload.flat.entries()) joined[index] = join(joined[index] ?? type, type)
  }
  const offsets = [alignTo(tagSize, align)]
  const pointers = cases.some((payload) => payload?.pointers)
  return shape(kind, alignTo(offsets[0] + size, align), align, ['i32', ...joined], {
    names,
    cases,
    offsets,
    tagSize,
    pointers,
  })
}

function shape(kind: Shape['kind'], size: number, align: number, flat: CoreType[], rest: Partial<Shape>): Shape {
  const { parts = [], offsets = [], cases = [], names = [], tagSize = 0, resource = 0, pointers = false } = rest
  const indexes = new Map(names.map((name, index) => [name, index]))
  return {
    kind,
    size,
    align,
    flat: flat.slice(0, MAX_FLAT_PARAMS + 1),
    parts,
    offsets,
    cases,
    names,
    indexes,
    tagSize,
    resource,
    pointers,
  }
}

/** The core type that can carry either of two. */
function join(a: CoreType, b: CoreType): CoreType {
  if (a === b) return a
  return a.endsWith('32') && b.endsWith('32') ? 'i32' : 'i64'
}

function sizeOfBits(bits: number): number {
  return bits <= 8 ? 1 : bits <= 16 ? 2 : 4
}

function alignTo(offset: number, align: number): number {
  return Math.ceil(offset / align) * align
}
