import { type Entry, Outline } from './outline.ts'
import type { FunctionType, GlobalType, Limits, TableType } from './types.ts'

/** Something that a module imports or exports. */
export type External = { name: string } & (
  | { kind: 'function' | 'tag'; type: FunctionType }
  | { kind: 'table'; type: TableType }
  | { kind: 'memory'; type: Limits }
  | { kind: 'global'; type: GlobalType }
)

export interface Description {
  imports: (External & { module: string })[]
  exports: External[]
}

/**
 * The imports and exports of a core module, with their types. It neither compiles nor validates the code.
 *
 * @example
 * describe(bytes).exports // [{ name: 'add', kind: 'function', type: { params: ['i32', 'i32'], results: ['i32'] } }]
 */
export function describe(bytes: Uint8Array | ArrayBuffer): Description {
  const outline = new Outline(bytes)
  return {
    imports: outline.imports.map((entry) => ({ module: entry.module, ...external(outline, entry) })),
    exports: outline.exports.map((entry) => external(outline, entry)),
  }
}

function external(outline: Outline, { name, kind, index }: Entry): External {
  switch (kind) {
    case 'function':
      return { name, kind, type: outline.signature(index) }
    case 'tag':
      return { name, kind, type: outline.tags[index] }
    case 'table':
      return { name, kind, type: outline.tables[index] }
    case 'memory':
      return { name, kind, type: outline.memories[index] }
    case 'global':
      return { name, kind, type: outline.globals[index] }
  }
}
