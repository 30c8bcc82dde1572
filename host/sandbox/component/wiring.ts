import type { Boundary } from './abi/boundary.ts'
import { Checker } from './abi/check.ts'
import { Handles } from './abi/handles.ts'
import { type FuncShape, funcShapesOf } from './abi/shape.ts'
import type { Binding, LinkOptions } from './binding.ts'
import { type CoreFunction, Guard } from './guard.ts'
import { GuestMemory } from './memory.ts'
import type { CoreExport, Plan, Side } from './plan.ts'

/** What the imports and exports of one plugin instance share. */
export class Wiring {
  readonly plan: Plan
  readonly options: LinkOptions
  /** By the index of the import. */
  readonly bindings: Map<number, Binding>
  readonly guard: Guard
  readonly handles: Handles
  readonly checker: Checker
  readonly instances: WebAssembly.Instance[] = []
  /** How many destructors are running, one inside the other. */
  destructors = 0
  readonly #memories: GuestMemory[] = []

  constructor(plan: Plan, options: LinkOptions, bindings: Map<number, Binding>) {
    this.plan = plan
    this.options = options
    this.bindings = bindings
    this.guard = new Guard(options)
    this.handles = new Handles(plan)
    this.checker = new Checker(this.handles)
  }

  shape(funcType: number): FuncShape {
    return funcShapesOf(this.plan)[funcType]
  }

  core<T = CoreFunction>({ instance, name }: CoreExport): T {
    return this.instances[instance].exports[name] as T
  }

  memory(index: number): GuestMemory {
    this.#memories[index] ??= new GuestMemory(this.guard, this.plan.memories[index].encoding)
    const { memory, realloc } = this.plan.memories[index]
    const made = <T>(item: CoreExport | null): T | undefined =>
      item && item.instance < this.instances.length ? this.core<T>(item) : undefined
    this.#memories[index].attach(made(memory), made(realloc))
    return this.#memories[index]
  }

  /** Where a shim was left out, imports are made before their memory. This gives it to them. */
  attachMemories(): void {
    for (const index of this.#memories.keys()) this.memory(index)
  }

  boundary({ owner, memory }: Side, facesHost: boolean): Boundary {
    const { handles, guard } = this
    return {
      budget: guard.budget,
      memory: this.memory(memory),
      handles,
      owner,
      table: handles.tables[owner],
      facesHost,
    }
  }
}
