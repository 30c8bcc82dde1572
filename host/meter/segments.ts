import { Section } from './format.ts'
import type { Outline } from './outline.ts'
import type { Reader } from './reader.ts'
import { readGlobalType, readValueType } from './types.ts'

/** Each reads what it is named for from the reader that it is given. */
export interface IndexVisitor {
  expression(reader: Reader): void
  functionIndex(reader: Reader): void
}

/** Besides the code and the exports, these sections name functions. */
export const INDEXED_SECTIONS: number[] = [Section.global, Section.element]

/** Shows `visitor` each place in one of the `INDEXED_SECTIONS` that can name a function. */
export function visitIndices(outline: Outline, id: number, visitor: IndexVisitor): void {
  const visit = id === Section.global ? visitGlobal : visitElements
  outline.each(id, (reader) => visit(reader, visitor))
}

function visitGlobal(reader: Reader, visitor: IndexVisitor): void {
  readGlobalType(reader)
  visitor.expression(reader)
}

function visitElements(reader: Reader, visitor: IndexVisitor): void {
  const flags = reader.u32()
  const holdsExpressions = flags & 4
  const active = !(flags & 1)
  if (active && flags & 2) reader.u32()
  if (active) visitor.expression(reader)
  if (flags & 3 && holdsExpressions) readValueType(reader)
  else if (flags & 3) reader.skip(1)
  for (let left = reader.u32(); left > 0; left--) {
    if (holdsExpressions) visitor.expression(reader)
    else visitor.functionIndex(reader)
  }
}
