import type { Awaitable } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import type { Shape } from './abi/shape.ts'
import type { LinkedExport, RawExport } from './binding.ts'
import { type Callee, callInto } from './calls.ts'
import type { Plan } from './plan.ts'
import type { Wiring } from './wiring.ts'

/** An exported function. Each form is made at its first use, which keeps a new instance cheap. */
export class Export implements LinkedExport {
  readonly #wiring: Wiring
  readonly #func: Plan['exports'][number]
  #raw: RawExport | undefined
  #values: { params: Shape; callee: Callee } | undefined

  constructor(wiring: Wiring, func: Plan['exports'][number]) {
    this.#wiring = wiring
    this.#func = func
  }

  get raw(): RawExport | undefined {
    this.#raw ??= this.#makeRaw()
    return this.#raw
  }

  call(...values: unknown[]): Awaitable<unknown> {
    this.#values ??= { params: this.#wiring.shape(this.#func.type).params, callee: this.#makeCallee() }
    this.#wiring.checker.check(this.#values.params, values, 'input')
    return this.#values.callee(values)
  }

  #makeRaw(): RawExport | undefined {
    const wiring = this.#wiring
    const { kind, index } = this.#func.target
    if (kind === 'import') return undefined
    const lifted = wiring.plan.lifted[index]
    const postReturn = lifted.postReturn && wiring.core(lifted.postReturn)
    return {
      core: wiring.guard.export(wiring.core(lifted.core)) as RawExport['core'],
      memory: wiring.memory(lifted.memory),
      postReturn(result): void {
        if (postReturn) wiring.guard.confine(postReturn, result)
      },
    }
  }

  #makeCallee(): Callee {
    const { name, target } = this.#func
    if (target.kind === 'lifted') return callInto(this.#wiring, this.#wiring.plan.lifted[target.index], true)
    // It would hand whoever calls the plugin a function of the host's, with no guest in between to pay for it.
    throw new Fault('not-found', `${name} is an import that the component only passes on. Call its provider instead.`)
  }
}
