import type { CoreInstance } from '../plan.ts'
import { type CoreOutline, outlineOf } from './core-outline.ts'
import type { Draft } from './draft.ts'
import { invalid, quote, within } from './limits.ts'
import { DEFINITION_STEPS } from './parse-types.ts'
import { type CoreExtern, expectSort, type Item } from './scope.ts'

/** The core modules that a component instantiates. One that it only holds is never read or compiled. */
export class CoreModules {
  readonly used: Uint8Array[] = []
  readonly #draft: Draft
  readonly #known = new Map<Uint8Array, CoreOutline & { module: number }>()
  #bytes = 0

  constructor(draft: Draft) {
    this.#draft = draft
  }

  instantiate(bytes: Uint8Array, args: Map<string, Item>): Item {
    const { plan, effort } = this.#draft
    this.#bytes += bytes.length
    within('coreBytes', this.#bytes)
    const outline = this.#outline(bytes)
    const imports: CoreInstance['imports'] = outline.imports.map(({ module, name, sort, signature }) => {
      const from = expectSort(args.get(module), 'core instance', module)
      const { item, signature: offered } = expectSort(from.exports.get(name), sort, name)
      effort.spend(DEFINITION_STEPS + module.length + name.length + ('name' in item ? item.name.length : 0))
      // The engine checks what one instance imports from another, but lets a JavaScript function have any type.
      if ('trampoline' in item) expectSignature(`the core import ${quote(name)}`, signature, offered)
      return { module, name, item }
    })
    const instance = plan.instances.push({ module: outline.module, imports }) - 1
    within('coreInstances', plan.instances.length)

    function get(name: string): CoreExtern | undefined {
      const found = outline.exports.get(name)
      return found && { ...found, item: { instance, name } }
    }
    return { sort: 'core instance', exports: { get } }
  }

  #outline(bytes: Uint8Array): CoreOutline & { module: number } {
    const outline = this.#known.get(bytes) ?? {
      ...outlineOf(bytes, this.#draft.effort),
      module: this.used.push(bytes) - 1,
    }
    this.#known.set(bytes, outline)
    return outline
  }
}

export function expectSignature(role: string, actual: string, expected: string): void {
  if (actual !== expected) invalid(`${role} has the type ${actual.slice(0, 200)}, where ${expected} is expected`)
}
