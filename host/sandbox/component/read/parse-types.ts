import type { Reader } from '../../../meter/reader.ts'
import type { Named, Primitive } from '../plan.ts'
import { type Effort, invalid, quote, unsupported } from './limits.ts'
import type { Costed, Declaration, Extern, Member, Sort, ValueReference, ValueSyntax } from './syntax.ts'

/** By their codes, from 0x7f down. */
const PRIMITIVES: Primitive[] = [
  'bool',
  's8',
  'u8',
  's16',
  'u16',
  's32',
  'u32',
  's64',
  'u64',
  'f32',
  'f64',
  'char',
  'string',
]

const REFUSED_TYPES: Record<number, string> = {
  103: 'fixed-length lists',
  102: 'streams',
  101: 'futures',
  100: 'error contexts',
  99: 'maps',
  67: 'async functions',
  62: 'async destructors',
}

const CORE_SORTS: Record<number, Sort> = {
  0: 'core func',
  1: 'core table',
  2: 'core memory',
  3: 'core global',
  4: 'core tag',
  16: 'core type',
  17: 'core module',
  18: 'core instance',
}

const SORTS: Record<number, Sort> = { 1: 'func', 3: 'type', 4: 'component', 5: 'instance' }

/** Labels become keys of objects, and no label is `__proto__`. */
const LABEL = /^(?=[a-z])(?!.*--)[a-z0-9-]*[a-z0-9]$/i
const EXTERN_NAME = /^[a-z[][ -~]*$/i
/** The least that a definition costs, however few its bytes. */
export const DEFINITION_STEPS = 8

/** A vector of definitions, each with its cost. */
export function costed<T>(reader: Reader, effort: Effort, parse: () => T): Costed<T>[] {
  return reader.vector(() => {
    const start = reader.position
    effort.spend(DEFINITION_STEPS)
    return { node: parse(), cost: DEFINITION_STEPS + reader.position - start }
  })
}

export function parseType(reader: Reader, effort: Effort): Declaration {
  const code = reader.byte()
  if (code === 0x40) return { is: 'func type', params: labelled(reader, valueReference), result: result(reader) }
  if (code !== 0x41 && code !== 0x42) return { is: 'value type', type: valueType(reader, code) }
  const body = effort.nested(() => costed(reader, effort, () => member(reader, effort, code === 0x41)))
  return { is: code === 0x41 ? 'component type' : 'instance type', body }
}

export function parseAlias(reader: Reader): Declaration {
  const sort = parseSort(reader)
  const target = reader.byte()
  if (target > 2) reader.fail('an alias has an unknown target')
  if (target === 2) return { is: 'outer alias', sort, levels: reader.u32(), index: reader.u32() }
  return {
    is: 'export alias',
    sort,
    from: target ? 'core instance' : 'instance',
    index: reader.u32(),
    name: reader.name(),
  }
}

export function parseCoreSort(reader: Reader): Sort {
  return CORE_SORTS[reader.byte()] ?? reader.fail('a core sort is unknown')
}

export function parseSort(reader: Reader): Sort {
  const code = reader.byte()
  if (code === 2) unsupported('values')
  return code === 0 ? parseCoreSort(reader) : (SORTS[code] ?? reader.fail('a sort is unknown'))
}

export function parseExtern(reader: Reader): Extern {
  const sort = parseSort(reader)
  if (sort === 'type') return { sort, index: flag(reader) ? null : reader.u32() }
  if (sort === 'func' || sort === 'instance' || sort === 'component' || sort === 'core module')
    return { sort, index: reader.u32() }
  return reader.fail(`a component cannot import or export a ${sort}`)
}

export function parseExternName(reader: Reader): string {
  if (reader.peek() === 2) unsupported('attributes on the names of imports or exports')
  flag(reader)
  const name = reader.name()
  return EXTERN_NAME.test(name) ? name : invalid(`${quote(name)} cannot name an import or export`)
}

export function optional<T>(reader: Reader, parse: (reader: Reader) => T): T | null {
  return flag(reader) ? parse(reader) : null
}

export function flag(reader: Reader): boolean {
  const byte = reader.byte()
  return byte > 1 ? reader.fail('a byte that must be 0 or 1 is neither') : byte === 1
}

export function expectByte(reader: Reader, byte: number): void {
  if (reader.byte() !== byte) reader.fail(`a byte that must be ${byte} is not`)
}

/** A core type only ever describes a module, which is checked against its real imports instead. So it is skipped. */
export function parseCoreType(reader: Reader, inModule = false): Declaration {
  const code = reader.byte()
  if (code === 0x60) for (let list = 0; list < 2; list++) reader.vector(() => skipCoreValue(reader))
  else if (code === 0x50 && !inModule) reader.vector(() => skipModuleMember(reader))
  else unsupported('GC types')
  return { is: 'core type' }
}

function skipModuleMember(reader: Reader): void {
  const code = reader.byte()
  if (code > 3) reader.fail('a module type has an unknown member')
  if (code === 1) {
    parseCoreType(reader, true)
    return
  }
  if (code === 2) {
    reader.skip(2)
    reader.u32()
    reader.u32()
    return
  }
  if (code === 0) reader.name()
  reader.name()
  const sort = parseCoreSort(reader)
  if (sort === 'core table' || sort === 'core global') skipCoreValue(reader)
  const limits = sort === 'core func' ? 0 : reader.byte()
  if (sort !== 'core global') reader.skipInteger()
  if ((sort === 'core table' || sort === 'core memory') && limits & 1) reader.skipInteger()
}

function skipCoreValue(reader: Reader): void {
  const code = reader.byte()
  if (code === 0x63 || code === 0x64) reader.skipInteger()
}

function member(reader: Reader, effort: Effort, mayImport: boolean): Member {
  const code = reader.byte()
  if (code === 0) return parseCoreType(reader)
  if (code === 1) return parseType(reader, effort)
  if (code === 2) return parseAlias(reader)
  if (code !== 4 && !(code === 3 && mayImport)) reader.fail('a type has an unknown member')
  return { is: 'extern', name: parseExternName(reader), extern: parseExtern(reader) }
}

function valueType(reader: Reader, code: number): ValueSyntax {
  switch (code) {
    case 0x72:
      return { kind: 'record', fields: filled(labelled(reader, valueReference)) }
    case 0x71:
      return { kind: 'variant', cases: filled(labelled(reader, payload)) }
    case 0x70:
    case 0x6b:
      return { kind: code === 0x70 ? 'list' : 'option', of: valueReference(reader) }
    case 0x6f:
      return { kind: 'tuple', items: filled(reader.vector(() => valueReference(reader))) }
    case 0x6e:
    case 0x6d: {
      const names = filled(labelled(reader, () => null)).map(({ name }) => name)
      if (code === 0x6e && names.length > 32) invalid('a type has more than 32 flags')
      return { kind: code === 0x6e ? 'flags' : 'enum', names }
    }
    case 0x6a:
      return { kind: 'result', ok: optional(reader, valueReference), err: optional(reader, valueReference) }
    case 0x69:
    case 0x68:
      return { kind: code === 0x69 ? 'own' : 'borrow', resource: reader.u32() }
    default:
      return { kind: primitive(reader, code) }
  }
}

function primitive(reader: Reader, code: number): Primitive {
  if (code in REFUSED_TYPES) unsupported(REFUSED_TYPES[code])
  return PRIMITIVES[0x7f - code] ?? reader.fail('a type is unknown')
}

function valueReference(reader: Reader): ValueReference {
  const index = reader.s33()
  return index >= 0 ? index : primitive(reader, index + 0x80)
}

function payload(reader: Reader): ValueReference | null {
  const type = optional(reader, valueReference)
  expectByte(reader, 0)
  return type
}

function result(reader: Reader): ValueReference | null {
  if (!flag(reader)) return valueReference(reader)
  return reader.u32() === 0 ? null : unsupported('named results')
}

function labelled<T>(reader: Reader, parse: (reader: Reader) => T): Named<T>[] {
  const seen = new Set<string>()
  return reader.vector(() => {
    const name = reader.name()
    if (!LABEL.test(name)) invalid(`${quote(name)} is not a kebab-case name`)
    if (seen.has(name.toLowerCase())) invalid(`a type has the name ${quote(name)} twice`)
    seen.add(name.toLowerCase())
    return { name, type: parse(reader) }
  })
}

/** No type is empty, so every value takes at least a byte of memory. */
function filled<T>(parts: T[]): T[] {
  return parts.length > 0 ? parts : invalid('a record, tuple, variant, enum or flags type is empty')
}
