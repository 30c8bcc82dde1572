import { parse } from '@bytecodealliance/jco-transpile/wasm-tools'
import { Budget, type BudgetOptions, meter } from 'mortise/meter'

export const PAGE = 65_536

export type Exports = Record<string, (...args: unknown[]) => number> & { memory: WebAssembly.Memory }

/** The metered module with these fields. */
export async function compile(fields: string): Promise<WebAssembly.Module> {
  return new WebAssembly.Module(meter(await parse(`(module ${fields})`)))
}

/** An instance of it, under a budget of its own. */
export async function guest(
  fields: string,
  options: Partial<BudgetOptions> = {},
  host: WebAssembly.ModuleImports = {},
): Promise<{ budget: Budget; exports: Exports }> {
  const budget = new Budget({ fuel: 1e7, memory: 16 * PAGE, ...options })
  const { exports } = await budget.instantiate(await compile(fields), { host })
  return { budget, exports: exports as Exports }
}

/** Runs about `5 * turns` instructions. */
export function spin(turns: number): string {
  return `(local.set 0 (i32.const ${turns})) (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))`
}
