import type { Reader } from '../../../meter/reader.ts'
import { Fault } from '../../../wire/fault.ts'
import { type Effort, invalid, unsupported } from './limits.ts'
import {
  costed,
  DEFINITION_STEPS,
  expectByte,
  flag,
  optional,
  parseAlias,
  parseCoreSort,
  parseCoreType,
  parseExtern,
  parseExternName,
  parseSort,
  parseType,
} from './parse-types.ts'
import type { Canon, CanonOptions, Costed, Definition, NamedReference, Sort } from './syntax.ts'

const MAGIC = '0,97,115,109'
const COMPONENT_VERSION = '13,0,1,0'
const CORE_VERSION = '1,0,0,0'
const ENCODINGS = ['utf8', 'utf16', 'latin1+utf16'] as const

/** The parser of one entry of each section that is a vector, by the section's id. */
const ENTRIES: Record<number, (reader: Reader, effort: Effort) => Definition> = {
  2: (reader) =>
    flag(reader)
      ? { is: 'core instance', exports: references(reader, plainName, parseCoreSort) }
      : { is: 'core instantiation', index: reader.u32(), args: references(reader, plainName, parseCoreSort) },
  3: (reader) => parseCoreType(reader),
  5: (reader) =>
    flag(reader)
      ? { is: 'instance', exports: references(reader, parseExternName, parseSort) }
      : { is: 'instantiation', index: reader.u32(), args: references(reader, plainName, parseSort) },
  6: parseAlias,
  7: (reader, effort) => (reader.peek() === 0x3f ? resource(reader) : parseType(reader, effort)),
  8: canon,
  9: () => unsupported('a component start function'),
  10: (reader) => ({ is: 'import', name: parseExternName(reader), extern: parseExtern(reader) }),
  11: (reader) => ({
    is: 'export',
    name: parseExternName(reader),
    item: { sort: parseSort(reader), index: reader.u32() },
    extern: optional(reader, parseExtern),
  }),
  12: () => unsupported('values'),
}

/** Whether these bytes begin like a component, and not like a core module or anything else. */
export function isComponent(bytes: Uint8Array): boolean {
  return bytes.subarray(0, 4).join() === MAGIC && bytes[6] === 1
}

/** The definitions of a component, in order. Nothing that they refer to is looked up yet. */
export function parseComponent(reader: Reader, effort: Effort): Costed<Definition>[] {
  preamble(reader)
  const definitions: Costed<Definition>[] = []
  for (const { id, body } of reader.sections()) {
    const cost = DEFINITION_STEPS
    effort.spend(cost)
    if (id === 0) continue
    if (id === 1) definitions.push({ cost, node: { is: 'core module', bytes: body.take() } })
    else if (id === 4)
      definitions.push({ cost, node: { is: 'component', body: effort.nested(() => parseComponent(body, effort)) } })
    else {
      const parse = ENTRIES[id] ?? body.fail(`section ${id} is unknown`)
      effort.spend(body.end - body.position)
      for (const entry of costed(body, effort, () => parse(body, effort))) definitions.push(entry)
      if (!body.done) body.fail('a section is longer than its contents')
    }
  }
  return definitions
}

function preamble(reader: Reader): void {
  if (reader.take(4).join() !== MAGIC)
    throw new Fault('invalid-plugin', 'The binary is not WebAssembly. Name a .wasm file.')
  const version = reader.take(4).join()
  if (version === CORE_VERSION) {
    throw new Fault(
      'invalid-plugin',
      'The binary is a core module where a component is expected. Build it with mortise build, or wrap it with wasm-tools component new.',
    )
  }
  if (version !== COMPONENT_VERSION) unsupported('another version of the binary format')
}

function plainName(reader: Reader): string {
  return reader.name()
}

function references(
  reader: Reader,
  name: (reader: Reader) => string,
  sort: (reader: Reader) => Sort,
): NamedReference[] {
  return reader.vector(() => ({ name: name(reader), sort: sort(reader), index: reader.u32() }))
}

function resource(reader: Reader): Definition {
  reader.skip(1)
  if (reader.byte() !== 0x7f) unsupported('a resource that is not represented by an i32')
  return { is: 'resource type', destructor: optional(reader, () => reader.u32()) }
}

function canon(reader: Reader): Canon {
  const code = reader.byte()
  if (code > 4) unsupported(code >= 0x26 ? 'threads' : 'async built-ins')
  if (code >= 2)
    return { is: (['resource.new', 'resource.drop', 'resource.rep'] as const)[code - 2], type: reader.u32() }
  expectByte(reader, 0)
  if (code === 1) return { is: 'lower', func: reader.u32(), options: canonOptions(reader) }
  return { is: 'lift', func: reader.u32(), options: canonOptions(reader), type: reader.u32() }
}

function canonOptions(reader: Reader): CanonOptions {
  const options: CanonOptions = {}
  reader.vector(() => {
    const code = reader.byte()
    if (code > 5) unsupported(code <= 7 ? 'async functions' : 'GC types')
    const key = code < 3 ? 'encoding' : (['memory', 'realloc', 'postReturn'] as const)[code - 3]
    if (key in options) invalid(`a function has the option ${key} twice`)
    if (key === 'encoding') options[key] = ENCODINGS[code]
    else options[key] = reader.u32()
  })
  return options
}
