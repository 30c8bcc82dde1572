// Links a component for a test. It is metered only if the test brings a real budget.
import { parse } from '@bytecodealliance/jco-transpile/wasm-tools'
import { Budget, meter } from '../../../host/meter/index.ts'
import type { Binding, Linked, LinkOptions } from '../../../host/sandbox/component/binding.ts'
import type { Account } from '../../../host/sandbox/component/guard.ts'
import { link } from '../../../host/sandbox/component/link.ts'
import type { Plan } from '../../../host/sandbox/component/plan.ts'
import { readComponent } from '../../../host/sandbox/component/read.ts'

/** Each way in which this engine can run a guest: straight through, and under JSPI where it has that. */
export const MODES = 'Suspending' in WebAssembly ? [{ suspend: false }, { suspend: true }] : [{ suspend: false }]

const crash = new WebAssembly.Instance(
  new WebAssembly.Module((await parse('(module (func (export "crash") unreachable))')) as BufferSource),
).exports.crash as () => never

/** Counts the fuel that the host charges. */
export class Tally implements Account {
  fuel = 0

  link(module: WebAssembly.Module, imports: WebAssembly.Imports): { instance: WebAssembly.Instance } {
    return { instance: new WebAssembly.Instance(module, imports) }
  }

  charge(fuel: number): void {
    this.fuel += fuel
  }

  enterAllowance(): void {}

  leaveAllowance(): void {}
}

export interface Instance extends Linked {
  plan: Plan
  /** Calls an export by name. It rejects with the reason that the guest was ended for, as a plugin's caller sees it. */
  call(name: string, ...values: unknown[]): Promise<unknown>
}

export interface InstanceOptions extends Partial<LinkOptions> {
  /** By the name of the function alone. */
  imports?: Record<string, Binding>
}

export function compile(bytes: Uint8Array, metered = false): { plan: Plan; modules: WebAssembly.Module[] } {
  const { plan, modules } = readComponent(bytes)
  // A plan is stored as JSON, so that is the form that has to work.
  return {
    plan: JSON.parse(JSON.stringify(plan)),
    modules: modules.map((core) => new WebAssembly.Module((metered ? meter(core) : core) as BufferSource)),
  }
}

export function instantiate(bytes: Uint8Array, { imports = {}, ...options }: InstanceOptions = {}): Instance {
  const { plan, modules } = compile(bytes, options.budget instanceof Budget)
  let reason: unknown
  const linked = link(plan, modules, {
    budget: new Tally(),
    suspend: false,
    resolve: (_, name) => imports[name],
    fail(error): never {
      reason ??= error
      return crash()
    },
    ...options,
  })
  async function call(name: string, ...values: unknown[]): Promise<unknown> {
    try {
      return await linked.exports[plan.exports.findIndex((func) => func.name === name)].call(...values)
    } catch (error) {
      throw reason ?? error
    }
  }
  return { ...linked, plan, call }
}
