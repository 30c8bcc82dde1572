import { Section } from './format.ts'
import type { Outline } from './outline.ts'
import type { Reader } from './reader.ts'
import { readGlobalType, readValueType } from './types.ts'

/** Each reads what it is named for from the reader that it is given. */
export interface IndexVisitor {
  expression(reader: Reader): void
  functionIndex(reader: Reader): void
}

/** Besides the code and the exports, these sections name functions and globals. */
export const INDEXED_SECTIONS: number[] = [Section.global, Section.element, Section.data]

/** Shows `visitor` each place in one of the `INDEXED_SECTIONS` that can hold an index. */
export function visitIndices(outline: Outline, id: number, visitor: IndexVisitor): void {
  const visit = id === Section.global ? visitGlobal : id === Section.element ? visitElements : visitData
  outline.each(id, (reader) => visit(reader, visitor))
}

function visitGlobal(reader: Reader, visitor: IndexVisitor): void {
  readGlobalType(reader)
  visitor.expression(reader)
}

function visitElements(reader: Reader, visitor: IndexVisitor): void {
  const flags = reader.u32()
  const holdsExpressions = flags & 4
  visitOffset(reader, flags, visitor)
  if (flags & 3 && holdsExpressions) readValueType(reader)
  else if (flags & 3) reader.skip(1)
  for (let left = reader.u32(); left > 0; left--) {
    if (holdsExpressions) visitor.expression(reader)
    else visitor.functionIndex(reader)
  }
}

function visitData(reader: Reader, visitor: IndexVisitor): void {
  visitOffset(reader, reader.u32(), visitor)
  reader.skip(reader.u32())
}

function visitOffset(reader: Reader, flags: number, visitor: IndexVisitor): void {
  const passive = flags & 1
  if (passive) return
  const namesTarget = flags & 2
  if (namesTarget) reader.u32()
  visitor.expression(reader)
}
