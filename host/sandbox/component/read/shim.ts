import { Op, Section } from '../../../meter/format.ts'
import { Outline } from '../../../meter/outline.ts'
import type { Reader } from '../../../meter/reader.ts'
import type { CoreInstance, CoreItem, Plan } from '../plan.ts'

const [SHIM, MAIN, FIXUP] = [0, 1, 2]

/**
 * Imports need a module's memory, and the module needs its imports. wit-component breaks that circle with a shim, whose
 * functions call through a table, and a fixup, which fills the table afterwards. The linker can attach a memory late, so
 * where those two do nothing else they are left out, and with them a third of the time that a new instance takes.
 *
 * Changes the plan, and returns the modules that it still needs.
 */
export function withoutShim(plan: Plan, modules: Uint8Array[]): Uint8Array[] {
  if (plan.instances.length !== 3 || modules.length !== 3) return modules
  const used = [
    ...plan.memories.flatMap(({ memory, realloc }) => [memory, realloc]),
    ...plan.lifted.flatMap(({ core, postReturn }) => [core, postReturn]),
    ...plan.resources.map(({ destructor }) => destructor),
  ].filter((item) => item !== null)
  if (used.some(({ instance }) => instance !== MAIN)) return modules
  const [shim, main, fixup] = modules.map((bytes) => new Outline(bytes))
  if (main.start !== undefined || !isShim(shim) || !isFixup(fixup)) return modules
  const table = plan.instances[FIXUP].imports.at(-1)?.item
  if (!table || !('instance' in table) || table.instance !== SHIM) return modules

  const slots = new Map(shim.exports.map(({ name, kind, index }) => [name, kind === 'function' ? index : -1]))
  const imports: CoreInstance['imports'] = []
  for (const [at, entry] of plan.instances[MAIN].imports.entries()) {
    const item = 'trampoline' in entry.item ? entry.item : behind(slots.get(entry.item.name) as number, at)
    if (!item) return modules
    imports.push({ ...entry, item })
  }
  for (const item of used) item.instance = 0
  plan.instances = [{ module: 0, imports }]
  return [modules[MAIN]]

  /** The host's function in a slot, if every module on the way gives it the type that it was checked against. */
  function behind(slot: number, importIndex: number): CoreItem | undefined {
    const item = plan.instances[FIXUP].imports[slot]?.item
    if (!item || !('trampoline' in item) || plan.trampolines[item.trampoline].kind !== 'import') return undefined
    const { params, results } = fixup.signature(slot)
    const types = [shim.signature(slot), main.signature(main.imports[importIndex].index)]
    return types.every((type) => same(type.params, params) && same(type.results, results)) ? item : undefined
  }
}

/** Each function passes its arguments to the slot of its own number, in the module's only table. */
function isShim(module: Outline): boolean {
  if (!hasOnly(module, ['type', 'function', 'table', 'export', 'code']) || module.tables.length !== 1) return false
  const forwards = module.each(Section.code, (reader, func) => {
    const body = reader.sized()
    if (func >= module.functions.length || !reads(body, [0])) return false
    if (!module.signature(func).params.every((_, index) => reads(body, [Op.localGet, index]))) return false
    const called = reads(body, [Op.i32Const]) && body.s33() === func
    return called && reads(body, [Op.callIndirect, module.functions[func], 0, Op.end]) && body.done
  })
  return forwards.length === module.functions.length && forwards.every(Boolean)
}

/** It imports some functions and then a table, and puts each function in the slot of its own number. */
function isFixup(module: Outline): boolean {
  const { imports, functions } = module
  const segments = module.section(Section.element)
  if (!segments || !hasOnly(module, ['type', 'import', 'element'])) return false
  if (imports.length !== functions.length + 1 || imports[functions.length].kind !== 'table') return false
  return reads(segments, [1, 0, Op.i32Const, 0, Op.end, functions.length, ...functions.keys()]) && segments.done
}

function hasOnly(module: Outline, allowed: (keyof typeof Section)[]): boolean {
  const names = Object.keys(Section) as (keyof typeof Section)[]
  return names.every((name) => allowed.includes(name) || !module.section(Section[name]))
}

/** Whether these small numbers come next. An opcode below 0x80 reads as one. */
function reads(reader: Reader, numbers: number[]): boolean {
  return numbers.every((number) => !reader.done && reader.u32() === number)
}

function same(a: string[], b: string[]): boolean {
  return a.length === b.length && a.every((type, index) => type === b[index])
}
