import { type Description, describe, type External } from '../../../meter/describe.ts'
import type { FunctionType } from '../../../meter/types.ts'
import { clip } from '../../../wire/problem.ts'
import type { CoreInstance } from '../plan.ts'
import type { Draft } from './draft.ts'
import { invalid, quote, within } from './limits.ts'
import { DEFINITION_STEPS } from './parse-types.ts'
import { type CoreExtern, expectSort, type Item } from './scope.ts'
import type { CoreExternSort } from './syntax.ts'

interface Module {
  index: number
  imports: Description['imports']
  exports: Map<string, External>
}

/** The core modules that a component instantiates. One that it only holds is never read or compiled. */
export class CoreModules {
  readonly used: Uint8Array[] = []
  readonly #draft: Draft
  readonly #known = new Map<Uint8Array, Module>()
  #bytes = 0

  constructor(draft: Draft) {
    this.#draft = draft
  }

  instantiate(bytes: Uint8Array, args: Map<string, Item>): Item {
    const { plan, effort } = this.#draft
    this.#bytes += bytes.length
    within('coreBytes', this.#bytes)
    const { index, imports: wanted, exports } = this.#module(bytes)
    const imports: CoreInstance['imports'] = wanted.map((external) => {
      const { module, name } = external
      const from = expectSort(args.get(module), 'core instance', module)
      const { item, type } = expectSort(from.exports.get(name), sortOf(external), name)
      effort.spend(DEFINITION_STEPS + module.length + name.length + ('name' in item ? item.name.length : 0))
      // The engine checks what one instance imports from another, but lets a JavaScript function have any type.
      if ('trampoline' in item) expectType(`the core import ${quote(name)}`, external.type, type as FunctionType)
      return { module, name, item }
    })
    const instance = plan.instances.push({ module: index, imports }) - 1
    within('coreInstances', plan.instances.length)

    function get(name: string): CoreExtern | undefined {
      const external = exports.get(name)
      return external && { sort: sortOf(external), type: external.type, item: { instance, name } }
    }
    return { sort: 'core instance', exports: { get } }
  }

  #module(bytes: Uint8Array): Module {
    const known = this.#known.get(bytes)
    if (known) return known
    const { imports, exports } = describe(bytes)
    this.#draft.effort.spend(DEFINITION_STEPS * exports.length)
    const module = {
      index: this.used.push(bytes) - 1,
      imports,
      exports: new Map(exports.map((each) => [each.name, each])),
    }
    this.#known.set(bytes, module)
    return module
  }
}

/** `actual` is the type of a core function. */
export function expectType(role: string, actual: External['type'], expected: FunctionType): void {
  const [has, needs] = [written(actual as FunctionType), written(expected)]
  if (has !== needs) invalid(`${role} has the type ${clip(has, 200)}, where ${needs} is expected`)
}

function written({ params, results }: FunctionType): string {
  return `(${params.join(', ')}) -> (${results.join(', ')})`
}

function sortOf({ kind }: External): CoreExternSort {
  return kind === 'function' ? 'core func' : `core ${kind}`
}
