import type { CoreType, FuncShape } from '../abi/shape.ts'
import type { CoreExport, CoreItem, Trampoline } from '../plan.ts'
import { expectType } from './core.ts'
import type { Draft } from './draft.ts'
import { invalid, unsupported, within } from './limits.ts'
import type { Item, Scope } from './scope.ts'
import type { Canon, CanonOptions } from './syntax.ts'

/** Evaluates the definitions that join core code to the component instance `owner`. */
export class Canons {
  readonly #draft: Draft
  readonly #scope: Scope
  readonly #owner: number

  constructor(draft: Draft, scope: Scope, owner: number) {
    this.#draft = draft
    this.#scope = scope
    this.#owner = owner
  }

  resource(destructor: number | null): Item {
    const item = destructor === null ? null : this.#func(destructor, ['i32'], [], 'a destructor')
    const id = this.#draft.plan.resources.push({ interface: '', name: '', owner: this.#owner, destructor: item }) - 1
    return { sort: 'type', type: { kind: 'resource', id } }
  }

  define(node: Canon): Item {
    if (node.is === 'lift') return this.#lift(node.func, node.options, this.#scope.type('func', node.type).id)
    if (node.is === 'lower') return this.#lower(node.func, node.options)
    const resource = this.#scope.type('resource', node.type).id
    const drops = node.is === 'resource.drop'
    if (!drops && this.#draft.plan.resources[resource].owner !== this.#owner) {
      invalid(`${node.is} is used on a resource that is defined elsewhere`)
    }
    return this.#trampoline({ kind: node.is, owner: this.#owner, resource }, ['i32'], drops ? [] : ['i32'])
  }

  #lift(func: number, options: CanonOptions, type: number): Item {
    const shape = this.#draft.funcShapes[type]
    const results: CoreType[] = shape.resultInMemory ? ['i32'] : (shape.result?.flat ?? [])
    const index = this.#draft.plan.lifted.length
    this.#draft.plan.lifted.push({
      type,
      owner: this.#owner,
      memory: this.#memory(options, shape, shape.paramsInMemory || shape.params.pointers),
      core: this.#func(func, flatParams(shape), results, 'a lifted function'),
      postReturn:
        options.postReturn === undefined ? null : this.#func(options.postReturn, results, [], 'a post-return function'),
    })
    return { sort: 'func', type, target: { kind: 'lifted', index } }
  }

  #lower(func: number, options: CanonOptions): Item {
    if (options.postReturn !== undefined) invalid('a lowered function has a post-return function')
    const { type, target } = this.#scope.get('func', func)
    const shape = this.#draft.funcShapes[type]
    const trampoline = {
      ...target,
      owner: this.#owner,
      memory: this.#memory(options, shape, shape.result?.pointers ?? false),
    }
    if (shape.resultInMemory) return this.#trampoline(trampoline, [...flatParams(shape), 'i32'], [])
    return this.#trampoline(trampoline, flatParams(shape), shape.result?.flat ?? [])
  }

  #memory({ memory, realloc, encoding = 'utf8' }: CanonOptions, shape: FuncShape, allocates: boolean): number {
    const usesMemory = shape.paramsInMemory || shape.resultInMemory || shape.params.pointers || realloc !== undefined
    if (usesMemory && memory === undefined) invalid('a function needs the option memory')
    if (allocates && realloc === undefined) invalid('a function needs the option realloc')
    return this.#draft.memory({
      memory: memory === undefined ? null : this.#exported(this.#scope.get('core memory', memory).item, 'a memory'),
      realloc:
        realloc === undefined ? null : this.#func(realloc, ['i32', 'i32', 'i32', 'i32'], ['i32'], 'cabi_realloc'),
      encoding,
    })
  }

  #func(index: number, params: CoreType[], results: CoreType[], role: string): CoreExport {
    const { item, type } = this.#scope.get('core func', index)
    expectType(role, type, { params, results })
    return this.#exported(item, role)
  }

  #exported(item: CoreItem, role: string): CoreExport {
    // JSPI can enter only a function that a core instance exports. Toolchains put a small module in between.
    if ('trampoline' in item) unsupported(`an import or a built-in as ${role}`)
    // Each use of an item writes its name into the plan once more.
    this.#draft.effort.spend(item.name.length)
    return item
  }

  #trampoline(trampoline: Trampoline, params: CoreType[], results: CoreType[]): Item {
    const item = { trampoline: this.#draft.plan.trampolines.push(trampoline) - 1 }
    within('trampolines', item.trampoline + 1)
    return { sort: 'core func', item, type: { params, results } }
  }
}

function flatParams({ params, paramsInMemory }: FuncShape): CoreType[] {
  return paramsInMemory ? ['i32'] : params.flat
}
