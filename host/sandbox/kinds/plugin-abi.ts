// The contract's types as they lie in a guest's memory. There are only three, so they are read and written directly.
import { type Encoded, MAX_VALUE_BYTES } from '../../wire/codec.ts'
import type { GuestFault, Result } from '../boundary.ts'
import { type GuestMemory, trap } from '../component/memory.ts'

/** Offsets in a `fault`, and in a `result` that holds a value, a ticket or a fault. */
const AT = { message: 8, hasDetails: 16, details: 20, transient: 32, payload: 4 }
const RESULT_SIZE = 40

/** Far longer than any id or useful message. The rest of a longer text is not read. */
export const MAX_NAME_BYTES = 1024
const MAX_MESSAGE_BYTES = 16_384

const lossy = new TextDecoder()

export function readText(memory: GuestMemory, pointer: number, length: number, most: number): string {
  if (length >>> 0 <= most) return memory.string(pointer, length)
  return `${lossy.decode(memory.bytes(pointer, memory.stringSize(length)).subarray(0, most))}…`
}

/** Bytes come as a view. So does text past the size of a value, for the codec to refuse unread. */
export function readValue(memory: GuestMemory, tag: number, pointer: number, length: number): Encoded {
  if (tag >>> 0 > 1) throw trap(`the case ${tag >>> 0} for a value, which has two`)
  return tag === 0 || length >>> 0 > MAX_VALUE_BYTES ? memory.bytes(pointer, length) : memory.string(pointer, length)
}

export function readResult(memory: GuestMemory, at: number): Result {
  const view = memory.view(at, RESULT_SIZE, 4)
  const payload = at + AT.payload
  return flag(view, at) ? { fault: readFault(memory, view, payload) } : { value: valueAt(memory, view, payload) }
}

function readFault(memory: GuestMemory, view: DataView, at: number): GuestFault {
  const text = (offset: number, most: number): string =>
    readText(memory, view.getUint32(at + offset, true), view.getUint32(at + offset + 4, true), most)
  return {
    code: text(0, MAX_NAME_BYTES),
    message: text(AT.message, MAX_MESSAGE_BYTES),
    details: flag(view, at + AT.hasDetails) ? valueAt(memory, view, at + AT.details) : undefined,
    transient: view.getUint8(at + AT.transient) !== 0,
  }
}

function valueAt(memory: GuestMemory, view: DataView, at: number): Encoded {
  return readValue(memory, view.getUint8(at), view.getUint32(at + 4, true), view.getUint32(at + 8, true))
}

function flag(view: DataView, at: number): boolean {
  const tag = view.getUint8(at)
  if (tag > 1) throw trap(`the case ${tag} for a result or an option, which has two`)
  return tag === 1
}

export const tagOf = (value: Encoded): number => (typeof value === 'string' ? 1 : 0)

/** Copies a value to a new allocation, and leaves its length in `memory.written`. */
export function placeValue(memory: GuestMemory, value: Encoded): number {
  if (typeof value === 'string') return memory.writeString(value)
  memory.written = value.length
  return memory.writeBytes(value)
}

/** Writes a fault, or else a value, or else a ticket, or else a bare success. */
export function writeResult(memory: GuestMemory, at: number, { value, fault }: Result, ticket = 0): void {
  memory.view(at, RESULT_SIZE, 4)
  memory.setU8(at, fault ? 1 : 0)
  if (fault) writeFault(memory, at + AT.payload, fault)
  else if (value === undefined) memory.setU32(at + AT.payload, ticket)
  else writeValue(memory, at + AT.payload, value)
}

function writeFault(memory: GuestMemory, at: number, { code, message, details, transient }: GuestFault): void {
  writeSlice(memory, at, code)
  writeSlice(memory, at + AT.message, message)
  memory.setU8(at + AT.hasDetails, details === undefined ? 0 : 1)
  if (details !== undefined) writeValue(memory, at + AT.details, details)
  memory.setU8(at + AT.transient, transient ? 1 : 0)
}

function writeValue(memory: GuestMemory, at: number, value: Encoded): void {
  memory.setU8(at, tagOf(value))
  writeSlice(memory, at + 4, value)
}

function writeSlice(memory: GuestMemory, at: number, content: Encoded): void {
  memory.setU32(at, placeValue(memory, content))
  memory.setU32(at + 4, memory.written)
}
