import { Fault } from '../../../wire/fault.ts'
import type { Tagged } from '../../component/abi/value.ts'
import { err, type Interface, ok } from '../part.ts'
import type { Wasi } from '../wasi.ts'

/** Servers refuse headers long before these. */
const MAX_FIELDS = 256
const MAX_FIELD_BYTES = 65_536

export const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/
/** The connection is the host's, and so are the headers that describe it. */
const FORBIDDEN = /^(connection|host|http2-settings|keep-alive|proxy-.*|te|transfer-encoding|upgrade)$/i

/** A value has one character for each byte. */
type Field = [name: string, value: string]

export interface Fields {
  kind: 'fields'
  entries: Field[]
  mutable: boolean
}

export function fieldsOf(wasi: Wasi, entries: Field[], mutable: boolean): Fields {
  charge(wasi, entries)
  return wasi.holdings.keep({ kind: 'fields', entries, mutable })
}

function charge(wasi: Wasi, entries: Field[]): void {
  wasi.machine.budget.charge(entries.reduce((fuel, [name, value]) => fuel + 200 + name.length + value.length, 0))
}

function named(wasi: Wasi, { entries }: Fields, name: string, wanted = true): Field[] {
  charge(wasi, entries)
  const lower = name.toLowerCase()
  return entries.filter(([other]) => (other.toLowerCase() === lower) === wanted)
}

/** Makes the fields `kept` and then `added`, if all may be there. */
function change(wasi: Wasi, fields: Fields, kept: Field[], added: [string, Uint8Array][]): Tagged {
  if (!fields.mutable) return err({ tag: 'immutable' })
  const size = [...kept, ...added].reduce((sum, [name, value]) => sum + name.length + value.length, 0)
  if (kept.length + added.length > MAX_FIELDS || size > MAX_FIELD_BYTES) {
    throw new Fault('too-large', `The plugin made headers of over ${MAX_FIELDS} fields or ${MAX_FIELD_BYTES} bytes.`)
  }
  const entries = added.map(([name, value]): Field => [name, String.fromCharCode(...value)])
  if (entries.some(([name, value]) => !TOKEN.test(name) || /[^\t -~\x80-\xff]/.test(value))) {
    return err({ tag: 'invalid-syntax' })
  }
  if (entries.some(([name]) => FORBIDDEN.test(name))) return err({ tag: 'forbidden' })
  fields.entries = fieldsOf(wasi, [...kept, ...entries], true).entries
  return ok()
}

const bytesOf = (value: string): Uint8Array => Uint8Array.from(value, (character) => character.charCodeAt(0))

export const FIELDS: Interface = {
  '[constructor]fields': (wasi) => fieldsOf(wasi, [], true),
  'fields.from-list'(wasi, entries: [string, Uint8Array][]): Tagged {
    const fields = fieldsOf(wasi, [], true)
    const result = change(wasi, fields, [], entries)
    return result.tag === 'ok' ? ok(fields) : result
  },
  'fields.get': (wasi, fields: Fields, name: string) => named(wasi, fields, name).map(([, value]) => bytesOf(value)),
  'fields.has': (wasi, fields: Fields, name: string) => named(wasi, fields, name).length > 0,
  'fields.set'(wasi, fields: Fields, name: string, values: Uint8Array[]): Tagged {
    const added = values.map((value): [string, Uint8Array] => [name, value])
    return change(wasi, fields, named(wasi, fields, name, false), added)
  },
  'fields.delete': (wasi, fields: Fields, name: string) => change(wasi, fields, named(wasi, fields, name, false), []),
  'fields.append': (wasi, fields: Fields, name: string, value: Uint8Array) =>
    change(wasi, fields, fields.entries, [[name, value]]),
  'fields.entries': (_, { entries }: Fields) => entries.map(([name, value]) => [name, bytesOf(value)]),
  'fields.clone': (wasi, { entries }: Fields) => fieldsOf(wasi, entries, true),
}
