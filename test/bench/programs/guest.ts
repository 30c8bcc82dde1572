import { type Budget, describe, meter } from 'mortise/meter'

/** A call of an export, or a write to memory, as hexadecimal. */
export type Step = { call: string; args: number[] } | { write: string; at: number }

/**
 * An instance of a C program with none of its JavaScript: every import answers 0. It keeps a list of all that is done
 * to it, so that another engine can do the same.
 */
export class Guest {
  readonly steps: Step[] = []
  readonly exports: WebAssembly.Exports
  readonly #memory: WebAssembly.Memory

  /** With a budget, it is metered. */
  constructor(bytes: Uint8Array, budget?: Budget) {
    const imports: Record<string, WebAssembly.ModuleImports> = {}
    for (const { module, name, kind, type } of describe(bytes).imports) {
      imports[module] ??= {}
      if (kind === 'memory') imports[module][name] = new WebAssembly.Memory({ initial: type.minimum, ...type })
      else if (kind === 'function') imports[module][name] = () => (type.results[0] === 'i64' ? 0n : 0)
    }
    const module = new WebAssembly.Module(budget ? meter(bytes) : bytes)
    const { instance, start } = budget?.link(module, imports) ?? { instance: new WebAssembly.Instance(module, imports) }
    start?.()
    this.exports = instance.exports
    const all = [this.exports, ...Object.values(imports)].flatMap((each) => Object.values(each))
    this.#memory = all.find((item) => item instanceof WebAssembly.Memory) as WebAssembly.Memory
  }

  call(name: string, ...args: number[]): number {
    this.steps.push({ call: name, args })
    return (this.exports[name] as (...args: number[]) => number)(...args)
  }

  /** Writes text, with a zero after it, or 32-bit words. Returns `at`. */
  write(at: number, data: string | number[]): number {
    const bytes = Buffer.from(typeof data === 'string' ? `${data}\0` : Uint32Array.from(data).buffer)
    this.steps.push({ write: bytes.toString('hex'), at })
    new Uint8Array(this.#memory.buffer).set(bytes, at)
    return at
  }

  word(at: number): number {
    return new DataView(this.#memory.buffer).getUint32(at, true)
  }
}
