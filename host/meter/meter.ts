import { admit } from './admit.ts'
import { exportName, HOOKS, NAMESPACE } from './contract.ts'
import { writeBranchHints, writeLayout, writeNames } from './custom-sections.ts'
import { Decoder } from './decoder.ts'
import { FUNCTION_TYPE, HEADER, KINDS, Op, Section, TYPE_CODES } from './format.ts'
import { meterFunctions } from './functions.ts'
import { HOOK_NAMES, Numbering, ROUTINE_NAMES, ROUTINES } from './numbering.ts'
import { type Entry, Outline } from './outline.ts'
import { Reader } from './reader.ts'
import { writeRoutines } from './routines.ts'
import { INDEXED_SECTIONS, visitIndices } from './segments.ts'
import { Survey } from './survey.ts'
import { Writer } from './writer.ts'

const CONTROLS = ['fill', 'balance', 'trap', 'save', 'load'] as const

/** A mutable i32 that starts at 0. */
const COUNTER = [TYPE_CODES.i32, 1, Op.i32Const, 0, Op.end]

/**
 * Rewrites a core module so that it draws fuel and memory from the `Budget` that instantiates it. Throws a
 * `MeterError` if the module is invalid, or uses a feature that cannot be metered.
 *
 * @example
 * const module = await WebAssembly.compile(meter(bytes))
 * const instance = await new Budget({ fuel: 1e9, memory: 64 * 2 ** 20 }).instantiate(module, imports)
 */
export function meter(source: Uint8Array | ArrayBuffer): Uint8Array<ArrayBuffer> {
  const outline = new Outline(source)
  const survey = new Survey(outline)
  admit(outline, survey.features)
  const numbering = new Numbering(outline, survey.referenced)
  const out = new Writer(Math.ceil(source.byteLength * 1.5)).bytes(HEADER)
  for (const id of Object.values(Section)) {
    const original = INDEXED_SECTIONS.includes(id) ? renumbered(outline, id, numbering) : outline.section(id)
    if (id === Section.type) extend(out, id, original, addedTypes())
    else if (id === Section.import) extend(out, id, original, addedImports(outline))
    else if (id === Section.function) extend(out, id, original, addedFunctions(outline, numbering))
    else if (id === Section.global) extend(out, id, original, [new Writer().bytes(COUNTER)])
    else if (id === Section.export) writeExports(out, outline, numbering)
    else if (id === Section.code) writeCode(out, outline, survey, numbering)
    // The start function is exported instead, so that the budget decides when it runs.
    else if (original && id !== Section.start) out.byte(id).sized(original.take())
  }
  writeNames(out, outline, numbering)
  writeLayout(out, outline)
  return out.written.slice()
}

/** Copies a section that may be absent, with more items at its end. */
function extend(out: Writer, id: number, original: Reader | undefined, items: Writer[]): void {
  out.section(id, (body) => {
    body.u32((original?.u32() ?? 0) + items.length).bytes(original?.take() ?? [])
    for (const item of items) body.bytes(item.written)
  })
}

/** One type for each hook, then one for each routine. */
function addedTypes(): Writer[] {
  return [...Object.values(HOOKS), ...Object.values(ROUTINES)].map(({ params, results }) =>
    new Writer()
      .byte(FUNCTION_TYPE)
      .sized(params.map((type) => TYPE_CODES[type]))
      .sized(results.map((type) => TYPE_CODES[type])),
  )
}

function addedImports({ types }: Outline): Writer[] {
  return HOOK_NAMES.map((name, index) =>
    new Writer()
      .name(NAMESPACE)
      .name(name)
      .op(KINDS.indexOf('function'), types.length + index),
  )
}

function addedFunctions({ types, functions }: Outline, { gates }: Numbering): Writer[] {
  return [
    ...ROUTINE_NAMES.map((_, index) => types.length + HOOK_NAMES.length + index),
    ...[...gates.keys()].map((func) => functions[func]),
  ].map((type) => new Writer(8).u32(type))
}

function writeExports(out: Writer, outline: Outline, numbering: Numbering): void {
  const { exports, memories, tables, start } = outline
  const entries = exports.map(({ name, kind, index }): Entry => {
    return { name, kind, index: kind === 'function' ? numbering.function(index) : index }
  })
  const add = (name: Parameters<typeof exportName>[0], kind: Entry['kind'], index: number): void => {
    entries.push({ name: exportName(name), kind, index })
  }
  for (const name of CONTROLS) add(name, 'function', numbering.routine(name))
  for (const index of memories.keys()) add(`memory${index}`, 'memory', index)
  for (const index of tables.keys()) add(`table${index}`, 'table', index)
  // Code may only make a reference to a function that is named outside the code.
  for (const [func, gate] of numbering.gates) add(`import${func}`, 'function', gate)
  if (start !== undefined) add('start', 'function', numbering.function(start))
  out.section(Section.export, (body) =>
    body.vector(entries, ({ name, kind, index }) => body.name(name).op(KINDS.indexOf(kind), index)),
  )
}

function writeCode(out: Writer, outline: Outline, survey: Survey, numbering: Numbering): void {
  const bodies = meterFunctions(outline, survey, numbering).concat(
    writeRoutines(outline, numbering, survey.features.has('tail calls')),
  )
  writeBranchHints(out, bodies, numbering.function(outline.imported.function))
  out.section(Section.code, (body) => body.vector(bodies, ({ bytes }) => body.sized(bytes)))
}

/** A section, with the new index of each function that it names. */
function renumbered(outline: Outline, id: number, numbering: Numbering): Reader | undefined {
  const original = outline.section(id)
  if (!original) return undefined
  const out = new Writer()
  let copied = original.position
  const replace = (start: number, end: number, func: number): void => {
    out.bytes(original.bytes, copied, start).u32(numbering.reference(func))
    copied = end
  }
  visitIndices(outline, id, {
    expression(reader): void {
      const code = new Decoder(reader)
      for (const opcode of code.constant()) {
        if (opcode === Op.refFunc) replace(code.start + 1, reader.position, code.index)
      }
    },
    functionIndex(reader): void {
      const start = reader.position
      const func = reader.u32()
      replace(start, reader.position, func)
    },
  })
  return new Reader(out.bytes(original.bytes, copied, original.end).written)
}
