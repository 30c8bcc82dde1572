import { Decoder, readLocals } from './decoder.ts'
import { Op, Section } from './format.ts'
import type { Outline } from './outline.ts'
import { Reader } from './reader.ts'
import { INDEXED_SECTIONS, visitIndices } from './segments.ts'

/** What the meter supports and some engines do not. */
export type Feature =
  | 'tail calls'
  | 'multiple memories'
  | 'extended constants'
  | 'constants that read its own globals'
  | 'exceptions with try_table'

/** What must be known of the whole module before one function is rewritten. Making it refuses unsupported code. */
export class Survey {
  readonly features = new Set<Feature>()
  /** Functions of which a reference is made. */
  readonly referenced = new Set<number>()
  /** The functions that the module defines, each after those it calls, except where calls form a cycle. */
  readonly order: number[] = []
  /** Functions that must pay and check for themselves: those that anyone may call, and one in every cycle. */
  readonly entrances = new Set<number>()
  readonly #bodies: Reader[]
  readonly #imported: number
  readonly #importedGlobals: number

  constructor(outline: Outline) {
    this.#imported = outline.imported.function
    this.#importedGlobals = outline.imported.global
    this.#bodies = outline.each(Section.code, (reader) => reader.sized())
    if (outline.memories.length > 1) this.features.add('multiple memories')
    for (const id of INDEXED_SECTIONS) {
      visitIndices(outline, id, {
        expression: (reader) => this.#scanConstant(reader),
        functionIndex: (reader) => this.referenced.add(reader.u32()),
      })
    }
    outline.each(Section.data, (reader) => this.#scanData(reader))
    this.#sort(this.#bodies.map((_, index) => this.#scanBody(this.#imported + index)))
    for (const func of this.referenced) this.entrances.add(func)
    for (const { kind, index } of outline.exports) if (kind === 'function') this.entrances.add(index)
    if (outline.start !== undefined) this.entrances.add(outline.start)
  }

  /** A new reader over a function's locals and code. */
  body(func: number): Reader {
    const { bytes, position, end } = this.#bodies[func - this.#imported]
    return new Reader(bytes, position, end)
  }

  #scanConstant(reader: Reader): void {
    const code = new Decoder(reader)
    let length = 0
    for (const opcode of code.constant()) {
      if (opcode === Op.refFunc) this.referenced.add(code.index)
      if (opcode === Op.globalGet && code.index >= this.#importedGlobals)
        this.features.add('constants that read its own globals')
      if (++length > 2) this.features.add('extended constants')
    }
  }

  #scanData(reader: Reader): void {
    const flags = reader.u32()
    if (flags & 2) reader.u32()
    if (!(flags & 1)) this.#scanConstant(reader)
    reader.skip(reader.u32())
  }

  /** Returns the functions that it calls by name. */
  #scanBody(func: number): number[] {
    const reader = this.body(func)
    const code = new Decoder(reader)
    const callees: number[] = []
    readLocals(reader)
    while (!reader.done) {
      const opcode = code.next()
      if (opcode === Op.call || opcode === Op.returnCall) callees.push(code.index)
      if (opcode === Op.returnCall || opcode === Op.returnCallIndirect) this.features.add('tail calls')
      else if (opcode === Op.tryTable || opcode === Op.throwRef) this.features.add('exceptions with try_table')
      else if (opcode === Op.refFunc) this.referenced.add(code.index)
    }
    return callees
  }

  /** A depth-first search, on a stack of its own since a chain of calls can be a million long. */
  #sort(callees: number[][]): void {
    const [unseen, open, closed] = [0, 1, 2]
    const states = new Uint8Array(callees.length)
    for (let root = 0; root < callees.length; root++) {
      const path = states[root] === unseen ? [root] : []
      while (path.length > 0) {
        const caller = path[path.length - 1]
        const callee = callees[caller].pop()
        states[caller] = callee === undefined ? closed : open
        if (callee === undefined) {
          this.order.push(this.#imported + caller)
          path.pop()
        } else if (states[callee - this.#imported] === unseen) path.push(callee - this.#imported)
        else if (states[callee - this.#imported] === open) this.entrances.add(callee)
      }
    }
  }
}
