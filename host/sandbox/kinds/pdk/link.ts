import { type Awaitable, after } from '../../../wire/awaitable.ts'
import type { Entry } from '../../boundary.ts'
import type { Blueprint, Code, Linker, Program } from '../../code.ts'
import { type CoreFunction, Guard } from '../../component/guard.ts'
import { GuestMemory } from '../../component/memory.ts'
import type { Machine } from '../../machine.ts'
import type { Preview1 } from '../../wasi/preview1/index.ts'
import { byId, finder, idOf, notExported } from '../ids.ts'
import { refusing } from '../results.ts'
import { ENV, type ExtismBlueprint, type Import, INITIALIZERS, isHostFunction, WASI } from './abi.ts'
import { Blocks } from './blocks.ts'
import { Env } from './env.ts'
import { hostFunction } from './host-function.ts'
import type { SavedVariables } from './variable-table.ts'

/** What a call from the guest into JavaScript costs, before its bytes. */
const CALL_FUEL = 200

type Export = () => Awaitable<number | undefined>

interface Saved {
  config: Env['config']
  variables: SavedVariables
}

/** The linker for Extism plugins, with WASI unless this one does without. */
export async function extismLinker(blueprint?: Blueprint): Promise<Linker> {
  const withoutWasi = blueprint?.kind === 'extism' && !blueprint.usesWasi
  const { preview1 } = withoutWasi ? {} : await import('../../wasi/preview1/index.ts')
  return extismLinkerOn(preview1)
}

/** The same, for whoever has imported WASI already, or knows that it is not needed. */
export function extismLinkerOn(preview1?: (machine: Machine, memory: GuestMemory) => Preview1): Linker {
  return (code, machine) => {
    const guard = new Guard(machine)
    const memory = new GuestMemory(guard, 'utf8')
    const wasi = (code.blueprint as ExtismBlueprint).usesWasi ? preview1?.(machine, memory) : undefined
    const link = (): Program => guard.allow(() => linkExtism(code, machine, guard, memory, wasi))
    return wasi ? wasi.host(link) : link()
  }
}

function linkExtism(code: Code, machine: Machine, guard: Guard, memory: GuestMemory, wasi?: Preview1): Program {
  const blueprint = code.blueprint as ExtismBlueprint
  const words = guard.instantiate(code.modules[0], {}).exports
  const blocks = new Blocks(guard, words)
  const env = new Env(machine, blocks)

  function resolve(item: Import): unknown {
    const { module, name } = item
    if (module === WASI) return wasi?.imports[name]
    if (module !== ENV)
      return isHostFunction(item) ? guard.import(hostFunction(item, machine, blocks), true) : undefined
    if (name in words) return words[name]
    const func = env.functions[name] as (a: unknown, b: unknown) => unknown
    const paid = (a: unknown, b: unknown): unknown => {
      machine.budget.charge(CALL_FUEL)
      return func(a, b)
    }
    return guard.import(paid, env.waits(name))
  }

  // The names are the module's to choose, and one may be __proto__.
  const imports = Object.create(null)
  for (const item of blueprint.imports) {
    imports[item.module] ??= Object.create(null)
    imports[item.module][item.name] ??= resolve(item)
  }
  const { exports } = guard.instantiate(code.modules[1], imports)
  if (exports.memory instanceof WebAssembly.Memory) memory.attach(exports.memory)
  const exported = (name: string): Export => guard.export(exports[name] as CoreFunction) as Export
  const initializer = INITIALIZERS.find((name) => typeof exports[name] === 'function')
  const functions = new Map(Array.from(byId(blueprint.exports, idOf), ([id, name]) => [id, exported(name)]))
  return programOf(machine, env, functions, initializer ? exported(initializer) : undefined)
}

function programOf(machine: Machine, env: Env, functions: Map<string, Export>, initialize?: Export): Program {
  const find = finder(functions)
  const finish = (status?: number): void => machine.take(env.end(status))
  const nothing = (): void => machine.take({})
  const save = (): Saved => ({ config: env.config, variables: env.table.save() })

  function phase({ kind, name, input }: Entry): Awaitable<unknown> {
    if (kind === 'lifecycle' && (name === 'init' || name === 'configure')) env.configure(input)
    if (kind !== 'lifecycle' || name !== 'init') return undefined
    env.begin()
    return initialize?.()
  }

  return {
    run(entry): Awaitable<void> {
      if (entry.kind !== 'call') return after(phase(entry), nothing)
      const func = find(entry.name)
      if (!func) return machine.take(refusing(notExported(entry.name, functions.keys())))
      env.begin(entry.input)
      return after(func(), finish)
    },
    mark(): () => boolean {
      const variables = env.table
      const saved = variables.save()
      let { revision } = variables
      return (): boolean => {
        if (variables.revision !== revision) variables.load(saved)
        revision = variables.revision
        return true
      }
    },
    save,
    load(saved): void {
      env.config = (saved as Saved).config
      env.table.load((saved as Saved).variables)
    },
  }
}
