// The original's other custom sections are dropped: they describe offsets that have moved, or could steer the engine.
import type { Body } from './assembler.ts'
import { type Layout, NAMESPACE } from './contract.ts'
import { MeterError } from './error.ts'
import { PAGE_BYTES, Section } from './format.ts'
import { type Numbering, ROUTINE_NAMES } from './numbering.ts'
import type { Outline } from './outline.ts'
import type { Reader } from './reader.ts'
import { ELEMENT_BYTES, FUEL_RULES } from './rules.ts'
import type { Limits } from './types.ts'
import type { Writer } from './writer.ts'

const MODULE_NAME = 0
const FUNCTION_NAMES = 1
const UNLIKELY = [0]

/** What the memories and tables that a module defines count against the limit, before they grow. */
export function declaredBytes({ memories, tables, imported }: Outline): number {
  const total = (all: Limits[], from: number): number => all.slice(from).reduce((sum, { minimum }) => sum + minimum, 0)
  return total(memories, imported.memory) * PAGE_BYTES + total(tables, imported.table) * ELEMENT_BYTES
}

export function writeLayout(out: Writer, outline: Outline): void {
  const { memories, tables } = outline
  const layout: Layout = {
    rules: FUEL_RULES,
    declared: declaredBytes(outline),
    memories: memories.length,
    tables: tables.length,
  }
  out.section(Section.custom, (body) => body.name(NAMESPACE).bytes(new TextEncoder().encode(JSON.stringify(layout))))
}

/** Tells the engine that refuelling is rare, so that it keeps values in registers around each check. */
export function writeBranchHints(out: Writer, bodies: Body[], firstIndex: number): void {
  const hinted = [...bodies.entries()].filter(([, { unlikely }]) => unlikely.length > 0)
  out.section(Section.custom, (body) =>
    body.name('metadata.code.branch_hint').vector(hinted, ([index, { unlikely }]) => {
      body.u32(firstIndex + index).vector(unlikely, (offset) => body.u32(offset).sized(UNLIKELY))
    }),
  )
}

/** Keeps the names that appear in stack traces: the module's and its functions'. */
export function writeNames(out: Writer, outline: Outline, numbering: Numbering): void {
  const { module, functions } = readNames(outline.names, outline.functions.length)
  out.section(Section.custom, (body) => {
    body.name('name')
    if (module) body.byte(MODULE_NAME).sized(module)
    body.section(FUNCTION_NAMES, (names) => {
      names.u32(functions.length + ROUTINE_NAMES.length + numbering.gates.size)
      for (const [index, name] of functions) names.u32(numbering.function(index)).sized(name)
      for (const name of ROUTINE_NAMES) names.u32(numbering.routine(name)).name(`${NAMESPACE}/${name}`)
      for (const gate of numbering.gates.values()) names.u32(gate).name(`${NAMESPACE}/gate`)
    })
  })
}

interface Names {
  module?: Uint8Array
  functions: [index: number, name: Uint8Array][]
}

function readNames(reader: Reader | undefined, count: number): Names {
  const names: Names = { functions: [] }
  try {
    for (const { id, body } of reader?.sections() ?? []) {
      if (id === MODULE_NAME) names.module = body.take()
      if (id !== FUNCTION_NAMES) continue
      const functions: Names['functions'] = body.vector(() => [body.u32(), body.take(body.u32())])
      names.functions = functions.filter(([index]) => index < count)
    }
  } catch (error) {
    // Broken names do not make a module invalid.
    if (!(error instanceof MeterError)) throw error
  }
  return names
}
