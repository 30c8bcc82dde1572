import { type FuncShape, funcShapeOf, type Shape, shapeOf } from '../abi/shape.ts'
import { type FuncType, type MemoryOptions, PLAN_VERSION, type Plan, type TypeId, type WitType } from '../plan.ts'
import { Effort, invalid, within } from './limits.ts'

/** A plan while it is being written. Equal entries of its tables are stored once. */
export class Draft {
  readonly effort = new Effort()
  readonly plan: Plan = {
    version: PLAN_VERSION,
    types: [],
    funcTypes: [],
    resources: [],
    imports: [],
    exports: [],
    owners: 0,
    instances: [],
    memories: [],
    lifted: [],
    trampolines: [],
  }
  /** By the index of the function's type. */
  readonly funcShapes: FuncShape[] = []
  readonly #shapes: Shape[] = []
  readonly #measures: { depth: number; size: number; borrows: boolean }[] = []
  readonly #indexes = new Map<string, number>()

  /** `parts` are the types that it refers to. */
  type(type: WitType, parts: TypeId[]): TypeId {
    const id = this.#intern(this.plan.types, type)
    if (id < this.#shapes.length) return id
    const measure = { depth: 1, size: 1, borrows: type.kind === 'borrow' }
    for (const part of parts) {
      const { depth, size, borrows } = this.#measures[part]
      measure.depth = Math.max(measure.depth, depth + 1)
      measure.size += size
      measure.borrows ||= borrows
    }
    const shape = shapeOf(type, this.#shapes)
    measure.size += shape.names.length
    within('typeDepth', measure.depth)
    within('typeSize', measure.size)
    this.#measures.push(measure)
    this.#shapes.push(shape)
    return id
  }

  funcType(type: FuncType): number {
    if (type.result !== null && this.#measures[type.result].borrows) invalid('a function returns a borrowed handle')
    within(
      'typeSize',
      type.params.reduce((sum, param) => sum + this.#measures[param.type].size, 0),
    )
    const id = this.#intern(this.plan.funcTypes, type)
    this.funcShapes[id] ??= funcShapeOf(type, this.#shapes)
    return id
  }

  memory(options: MemoryOptions): number {
    return this.#intern(this.plan.memories, options)
  }

  /** Entries of different tables have different fields, so their keys never collide. */
  #intern<T>(table: T[], entry: T): number {
    const key = JSON.stringify(entry)
    let index = this.#indexes.get(key)
    if (index === undefined) {
      index = table.push(entry) - 1
      this.#indexes.set(key, index)
      within('types', this.plan.types.length + this.plan.funcTypes.length)
    }
    return index
  }
}
