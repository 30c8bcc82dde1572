import { refuse } from './error.ts'
import { FUNCTION_TYPE, TYPE_CODES } from './format.ts'
import type { Reader } from './reader.ts'

export type ValueType = keyof typeof TYPE_CODES

export interface FunctionType {
  params: ValueType[]
  results: ValueType[]
}

/** In pages for a memory, and in elements for a table. */
export interface Limits {
  minimum: number
  maximum?: number
}

export interface TableType extends Limits {
  element: ValueType
}

export interface GlobalType {
  value: ValueType
  mutable: boolean
}

const VALUE_TYPES = new Map(Object.entries(TYPE_CODES).map(([name, code]) => [code as number, name as ValueType]))
const NULLABLE_REFERENCE = 0x63
const REFERENCE = 0x64
const TABLE_WITH_INITIALISER = 0x40

export function isReference(type: ValueType): boolean {
  return type.endsWith('ref')
}

export function readValueType(reader: Reader): ValueType {
  const code = reader.byte()
  if (code === NULLABLE_REFERENCE) return readHeapType(reader)
  if (code === REFERENCE) refuse('typed function references or GC types')
  return VALUE_TYPES.get(code) ?? refuseType(reader, code)
}

/** The nullable reference to the heap type that comes next. */
export function readHeapType(reader: Reader): ValueType {
  const code = reader.s33()
  if (code >= 0) refuse('typed function references or GC types')
  return VALUE_TYPES.get(code + 0x80) ?? refuseType(reader, code + 0x80)
}

function refuseType(reader: Reader, code: number): never {
  return code >= 0x6a && code <= 0x74 ? refuse('GC types') : reader.fail('a type is unknown')
}

export function readFunctionType(reader: Reader): FunctionType {
  const form = reader.byte()
  if ([0x4e, 0x4f, 0x50, 0x5e, 0x5f].includes(form)) refuse('GC types')
  if (form !== FUNCTION_TYPE) reader.fail('a type is unknown')
  return { params: reader.vector(() => readValueType(reader)), results: reader.vector(() => readValueType(reader)) }
}

export function readLimits(reader: Reader, of: 'memory' | 'tables'): Limits {
  const flags = reader.byte()
  if (flags > 0x0f) reader.fail('the flags of a limit are unknown')
  if (flags & 2) refuse(`shared ${of}`)
  if (flags & 4) refuse(`64-bit ${of}`)
  if (flags & 8) refuse('custom page sizes')
  return flags ? { minimum: reader.u32(), maximum: reader.u32() } : { minimum: reader.u32() }
}

export function readTableType(reader: Reader): TableType {
  if (reader.peek() === TABLE_WITH_INITIALISER) refuse('typed function references (a table with an initialiser)')
  return { element: readValueType(reader), ...readLimits(reader, 'tables') }
}

export function readGlobalType(reader: Reader): GlobalType {
  const value = readValueType(reader)
  const flags = reader.byte()
  if (flags > 1) refuse('shared globals')
  return { value, mutable: flags === 1 }
}
