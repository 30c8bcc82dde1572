import { Reader } from '../../../meter/reader.ts'
import { type Effort, invalid, unsupported } from './limits.ts'
import { CORE_VERSION, MAGIC } from './parse.ts'
import { coreValue, parseCoreSort, skipCoreExtern } from './parse-types.ts'
import type { CoreExternSort } from './syntax.ts'

interface Described {
  sort: CoreExternSort
  /** Empty for all but a function. */
  signature: string
}

/** What a core module imports and exports. */
export interface CoreOutline {
  imports: (Described & { module: string; name: string })[]
  exports: Map<string, Described>
}

const Section = { type: 1, import: 2, function: 3, export: 7 }

export function coreSignature(params: string[], results: string[]): string {
  return `(${params.join(', ')}) -> (${results.join(', ')})`
}

/** Reads no more of a module than linking needs. The meter and the engine check the rest. */
export function outlineOf(bytes: Uint8Array, effort: Effort): CoreOutline {
  const reader = new Reader(bytes)
  if (reader.take(8).join() !== `${MAGIC},${CORE_VERSION}`) invalid('a core module does not begin like one')
  const outline: CoreOutline = { imports: [], exports: new Map() }
  const types: string[] = []
  const functions: string[] = []

  function addFunction(body: Reader): string {
    const signature = types[body.u32()] ?? invalid('a core function has no type')
    functions.push(signature)
    return signature
  }

  const entries: Record<number, (body: Reader) => void> = {
    [Section.type](body): void {
      if (body.byte() !== 0x60) unsupported('GC types')
      const values = (): string[] => body.vector(() => coreValue(body))
      types.push(coreSignature(values(), values()))
    },
    [Section.import](body): void {
      const entry = { module: body.name(), name: body.name(), sort: externSort(body), signature: '' }
      if (entry.sort === 'core func') entry.signature = addFunction(body)
      else skipCoreExtern(body, entry.sort)
      outline.imports.push(entry)
    },
    [Section.function]: addFunction,
    [Section.export](body): void {
      const [name, sort, index] = [body.name(), externSort(body), body.u32()]
      const signature = sort === 'core func' ? functions[index] : ''
      outline.exports.set(name, { sort, signature: signature ?? invalid(`there is no core function ${index}`) })
    },
  }

  for (const { id, body } of reader.sections()) {
    effort.spend(id in entries ? body.end - body.position : 1)
    if (id in entries) body.vector(() => entries[id](body))
  }
  return outline
}

function externSort(reader: Reader): CoreExternSort {
  return reader.peek() <= 4 ? (parseCoreSort(reader) as CoreExternSort) : reader.fail('a core sort is unknown')
}
