import { Decoder } from './decoder.ts'
import { MeterError } from './error.ts'
import { HEADER, KINDS, type Kind, Section } from './format.ts'
import { Reader } from './reader.ts'
import {
  type FunctionType,
  type GlobalType,
  type Limits,
  readFunctionType,
  readGlobalType,
  readLimits,
  readTableType,
  type TableType,
} from './types.ts'

export interface Entry {
  name: string
  kind: Kind
  index: number
}

const IDS: number[] = Object.values(Section)

/** All that a core module declares, without its code and segments. Each list of things starts with those imported. */
export class Outline {
  readonly bytes: Uint8Array
  readonly types: FunctionType[] = []
  /** The index of each function's type. */
  readonly functions: number[] = []
  readonly tables: TableType[] = []
  readonly memories: Limits[] = []
  readonly globals: GlobalType[] = []
  readonly tags: FunctionType[] = []
  readonly imports: (Entry & { module: string })[] = []
  readonly exports: Entry[] = []
  readonly imported: Record<Kind, number> = { function: 0, table: 0, memory: 0, global: 0, tag: 0 }
  start: number | undefined
  names: Reader | undefined
  readonly #sections = new Map<number, Reader>()

  constructor(source: Uint8Array | ArrayBuffer) {
    const bytes = ArrayBuffer.isView(source) ? source : new Uint8Array(source)
    this.bytes = bytes
    checkHeader(bytes)
    for (const { id, body } of new Reader(bytes, HEADER.length).sections()) {
      if (!IDS.includes(id) || this.#sections.has(id)) body.fail('a section is unknown or repeated')
      if (id !== Section.custom) this.#sections.set(id, body)
      else if (body.name() === 'name') this.names ??= body
    }
    this.each(Section.type, (reader) => this.types.push(readFunctionType(reader)))
    this.each(Section.import, (reader) => {
      const entry = { module: reader.name(), name: reader.name(), kind: readKind(reader) }
      this.imports.push({ ...entry, index: this.imported[entry.kind]++ })
      this.#declare(entry.kind, reader)
    })
    for (const kind of KINDS) {
      this.each(Section[kind], (reader) => {
        this.#declare(kind, reader)
        if (kind === 'global') for (const _ of new Decoder(reader).constant());
      })
    }
    this.each(Section.export, (reader) => {
      const entry = { name: reader.name(), kind: readKind(reader), index: reader.u32() }
      if (entry.index >= this.#list(entry.kind).length) reader.fail('an export names nothing')
      this.exports.push(entry)
    })
    this.start = this.section(Section.start)?.u32()
  }

  /** A new reader over a section's contents. */
  section(id: number): Reader | undefined {
    const body = this.#sections.get(id)
    return body && new Reader(body.bytes, body.position, body.end)
  }

  /** Reads each item of a section, which may be absent. */
  each<T>(id: number, read: (reader: Reader, index: number) => T): T[] {
    const reader = this.section(id)
    return reader?.vector((index) => read(reader, index)) ?? []
  }

  signature(func: number): FunctionType {
    return this.types[this.functions[func]]
  }

  #list(kind: Kind): unknown[] {
    const { functions, tables, memories, globals, tags } = this
    return { function: functions, table: tables, memory: memories, global: globals, tag: tags }[kind]
  }

  #declare(kind: Kind, reader: Reader): void {
    if (kind === 'function') this.functions.push(this.#typeIndex(reader))
    else if (kind === 'table') this.tables.push(readTableType(reader))
    else if (kind === 'memory') this.memories.push(readLimits(reader, 'memory'))
    else if (kind === 'global') this.globals.push(readGlobalType(reader))
    else if (reader.byte() === 0) this.tags.push(this.types[this.#typeIndex(reader)])
    else reader.fail('a tag is of an unknown kind')
  }

  #typeIndex(reader: Reader): number {
    const index = reader.u32()
    return index < this.types.length ? index : reader.fail('a type is not declared')
  }
}

function readKind(reader: Reader): Kind {
  return KINDS[reader.byte()] ?? reader.fail('an import or export is of an unknown kind')
}

function checkHeader(bytes: Uint8Array): void {
  const differs = HEADER.findIndex((byte, index) => bytes[index] !== byte)
  if (differs < 0) return
  if (differs === 4 && bytes[6] === 1) {
    throw new MeterError(
      'This is a component, not a core module. Load it as a plugin, which meters each of its modules.',
    )
  }
  throw new MeterError('This is not a WebAssembly module: it does not start with \\0asm and version 1. Check the file.')
}
