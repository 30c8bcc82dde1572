// The same module, as it is and metered. Nothing but the fuel may tell them apart.
import { execFile } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { inspect, isDeepStrictEqual, promisify } from 'node:util'
import { NAMESPACE } from '../../../meter/contract.ts'
import { Budget, describe, type FunctionType, meter, type ValueType } from '../../../meter/index.ts'
import type { Random } from '../../random.ts'
import { integer } from '../../values.ts'
import { Breach, insist } from '../breach.ts'
import type { Case } from '../lab.ts'
import { assemble, wasmOpt, wasmTools } from '../tools.ts'
import { engineFeatures } from './engine.ts'
import { withExactCount } from './exact.ts'
import { controlFlow, type Exceptions } from './programs.ts'

const EVERYWHERE =
  'simd bulk-memory bulk-memory-opt reference-types multivalue sign-ext nontrapping-float-to-int mutable-globals'
/** A bulk instruction pays for its size before it is found to be out of range, and may name 4 GiB. */
const FUEL = 1e12
const MEMORY = 2 ** 30
const CALLS = 12
/** Binaryen now and then writes one of these unasked, and the meter refuses them. */
const TYPED_REFERENCES = /^ +(ref\.as_non_null|(return_)?call_ref|br_on_)/m

type Bytes = Uint8Array<ArrayBuffer>

/** How a call ended, with its result, all that it passed to its imports, and the globals. */
interface Ending {
  error?: string
  seen: unknown[]
}

export const flowCase: Case = async (random, lab) => {
  const dialects = (await lab.once(engineFeatures)).filter((name): name is Exceptions => name.startsWith('try'))
  await compare(await assemble(controlFlow(random, random.pick([undefined, ...dialects]))), random, CALLS)
}

/** Its exceptions are left out, since with them it makes a table of exceptions, which the meter refuses. */
export const binaryenCase: Case = async (random, lab) => {
  const optional = (await lab.once(engineFeatures)).filter((name) => !name.startsWith('try'))
  const features = [...EVERYWHERE.split(' '), ...optional].map((name) => `--enable-${name}`)
  writeFileSync('choices', random.bytes(2000 + random.below(30_000)))
  // The bits of a NaN are the one thing that two runs may differ in.
  const flags = ['choices', '--translate-to-fuzz', '--mvp-features', ...features, '--denan', '--output', 'made.wasm']
  await promisify(execFile)(process.execPath, [wasmOpt(), ...flags])
  const text = await (await wasmTools()).print(readFileSync('made.wasm'))
  if (TYPED_REFERENCES.test(text)) return lab.note('modules with typed references')
  // A memory can be compared only if it is exported.
  const shown = text.match(/^ {2}\(memory /gm)?.map((_, at) => `(export "memory ${at}" (memory ${at}))`) ?? []
  await compare(await assemble(text.replace(/\)\s*$/, `${shown.join(' ')})`)), random, 20 * CALLS)
}

async function compare(bytes: Bytes, random: Random, calls: number): Promise<void> {
  const budget = new Budget({ fuel: FUEL, memory: MEMORY })
  const [plain, counted] = [bytes, await withExactCount(bytes)].map((one) => {
    const module = new WebAssembly.Module(one)
    return new Run(bytes, (imports) => new WebAssembly.Instance(module, imports))
  })
  const module = new WebAssembly.Module(meter(bytes))
  const metered = new Run(bytes, (imports) => {
    const { instance, start } = budget.link(module, imports)
    start?.()
    return instance
  })
  insist(!plain.exports === !metered.exports, 'A module starts only with the meter, or only without it.')
  const functions = describe(bytes).exports.flatMap((item) =>
    item.kind === 'function' ? { ...item, type: item.type } : [],
  )
  const executed = (): number => Number(counted.exports?.executed.valueOf())

  for (let left = plain.exports && functions.length ? calls : 0; left > 0; left--) {
    const { name, type } = random.pick(functions)
    const args = type.params.map((param) => valueFor(param, integer(random)))
    const before = executed()
    budget.begin(FUEL, MEMORY)
    const [expected, , got] = [plain, counted, metered].map((run) => run.call(name, args))
    // Frames differ in size, so the two overflow at different depths.
    if ([expected, got].some(({ error }) => error?.includes('call stack'))) return
    const what = `${name}(${args})`
    if (!isDeepStrictEqual(got, expected))
      throw new Breach(`${what} differs when it is metered: ${contrast(got, expected)}`)
    const count = executed() - before
    insist(budget.fuelUsed >= count, `${what} ran ${count} instructions for ${budget.fuelUsed} fuel.`)
  }
  insist(isDeepStrictEqual(metered.memories(), plain.memories()), 'The meter has changed what is in a memory.')
}

function contrast(got: Ending, expected: Ending): string {
  if (got.error !== expected.error)
    return `it ends in ${got.error ?? 'a value'}, not in ${expected.error ?? 'a value'}.`
  const at = got.seen.findIndex((one, index) => !isDeepStrictEqual(one, expected.seen[index]))
  return `value ${at} of those that it shows is ${inspect(got.seen[at])}, not ${inspect(expected.seen[at])}.`
}

function valueFor(type: ValueType, number = 0): unknown {
  if (type === 'i64') return BigInt(number)
  return type.endsWith('ref') ? null : number
}

/** An instance, with all that JavaScript can see of it. */
class Run {
  /** Missing if it trapped as it started. */
  readonly exports: WebAssembly.Exports | undefined
  #asked: unknown[] = []

  constructor(bytes: Bytes, instantiate: (imports: WebAssembly.Imports) => WebAssembly.Instance) {
    const imports: Record<string, Record<string, unknown>> = {}
    for (const item of describe(bytes).imports) {
      imports[item.module] ??= {}
      if (item.kind === 'function') imports[item.module][item.name] = this.#listener(item.name, item.type)
      if (item.kind === 'global') imports[item.module][item.name] = valueFor(item.type.value)
    }
    try {
      this.exports = instantiate(imports as WebAssembly.Imports).exports
    } catch (error) {
      // A start function may also pass a vector to an import, which the engine refuses.
      if (!(error instanceof WebAssembly.RuntimeError || /type incompatibility/.test(String(error)))) throw error
    }
  }

  call(name: string, args: unknown[]): Ending {
    this.#asked = []
    try {
      return this.#seen(((this.exports as WebAssembly.Exports)[name] as (...args: unknown[]) => unknown)(...args))
    } catch (error) {
      return { ...this.#seen(), error: error instanceof Error ? error.message : 'an exception' }
    }
  }

  memories(): Buffer[] {
    return this.#own().flatMap((item) => (item instanceof WebAssembly.Memory ? [Buffer.from(item.buffer)] : []))
  }

  #own(): unknown[] {
    return Object.entries(this.exports ?? {}).flatMap(([name, item]) => (name.startsWith(NAMESPACE) ? [] : item))
  }

  #seen(result?: unknown): { seen: unknown[] } {
    const globals = this.#own().map((item) => {
      try {
        return item instanceof WebAssembly.Global ? item.value : undefined
      } catch {
        return 'a vector'
      }
    })
    // Each instance has functions of its own.
    return {
      seen: [result, ...this.#asked, ...globals].flat().map((one) => (typeof one === 'function' ? 'a function' : one)),
    }
  }

  #listener(name: string, { results }: FunctionType): (...args: unknown[]) => unknown {
    return (...args): unknown => {
      this.#asked.push(name, ...args)
      return results[0] && valueFor(results[0])
    }
  }
}
