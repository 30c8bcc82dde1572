import type { Code, Linker, Program } from '../code.ts'
import type { Plan } from '../component/plan.ts'
import type { Machine } from '../machine.ts'
import type { Part } from './part.ts'
import type { Wasi } from './wasi.ts'

const OPTIONAL: Record<string, () => Promise<{ PART: Part }>> = {
  'wasi:filesystem/': () => import('./filesystem.ts'),
  'wasi:http/': () => import('./http/index.ts'),
}

/**
 * Gives a linker as much of WASI as a component imports, and loads no more. Without a plan it loads all.
 *
 * @example
 * await withWasi((code, machine, wasi) => {
 *   const linked = link(plan, modules, { budget, suspend, fail, resolve: wasi.resolve, drop: wasi.drop })
 *   wasi.handles = linked.handles
 *   return programOf(linked)
 * }, plan)
 */
export async function withWasi(
  link: (code: Code, machine: Machine, wasi?: Wasi) => Program,
  plan?: Plan,
): Promise<Linker> {
  if (plan && !imports(plan, 'wasi:')) return link
  const loading = Object.entries(OPTIONAL).flatMap(([prefix, load]) => (!plan || imports(plan, prefix) ? [load()] : []))
  const [{ Wasi }, ...loaded] = await Promise.all([import('./wasi.ts'), ...loading])
  const parts = loaded.map(({ PART }) => PART)
  return (code, machine) => {
    if (!imports(code.blueprint.plan, 'wasi:')) return link(code, machine)
    const wasi = new Wasi(machine, parts)
    return wasi.host(() => link(code, machine, wasi))
  }
}

const imports = (plan: Plan | undefined, prefix: string): boolean =>
  !!plan?.imports.some((func) => func.interface.startsWith(prefix))
