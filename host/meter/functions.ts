import { Assembler, type Body } from './assembler.ts'
import { Decoder, readLocals } from './decoder.ts'
import { Flow } from './flow.ts'
import { EMPTY_BLOCK, Op } from './format.ts'
import type { Numbering } from './numbering.ts'
import type { Outline } from './outline.ts'
import { MAX_UNCHECKED_AFTER_CALL, priceOfValues } from './rules.ts'
import { payInFull, settle } from './settle.ts'
import type { Stretch } from './stretch.ts'
import type { Survey } from './survey.ts'
import { isReference } from './types.ts'

/** The metered bodies of the functions that a module defines. */
export function meterFunctions(outline: Outline, survey: Survey, numbering: Numbering): Body[] {
  const bodies = new Array<Body>(survey.order.length)
  const prepaid = new Map<number, Stretch>()
  const out = new Assembler(numbering)
  for (const func of survey.order) {
    const reader = survey.body(func)
    const start = reader.position
    const locals = readLocals(reader)
    const flow = new Flow(outline, prepaid, reader, outline.signature(func))
    const [entry] = flow.stretches
    entry.price += priceOfValues(locals)
    settle(flow.stretches)
    if (survey.entrances.has(func) || entry.unchecked > MAX_UNCHECKED_AFTER_CALL) {
      entry.checks = true
      payInFull(entry)
    } else prepaid.set(func, entry)
    reader.position = start
    new Splicer(outline, new Decoder(reader), out).write(flow)
    bodies[func - outline.imported.function] = out.finish()
    // An entry outlives its function's turn, and must not keep the whole flow alive.
    entry.next.length = 0
  }
  return bodies
}

/** Copies one function, with its payments put in and its indices renumbered. */
class Splicer {
  readonly #outline: Outline
  readonly #code: Decoder
  readonly #out: Assembler

  constructor(outline: Outline, code: Decoder, out: Assembler) {
    this.#outline = outline
    this.#code = code
    this.#out = out
  }

  write({ stretches, patches }: Flow): void {
    let patched = 0
    for (const stretch of stretches) {
      if (stretch.ways === 0 || (stretch.pays === 0 && !stretch.checks)) continue
      while (patched < patches.length && patches[patched] < stretch.at) this.#patch(patches[patched++])
      this.#charge(stretch)
    }
    while (patched < patches.length) this.#patch(patches[patched++])
    this.#copyTo(this.#code.reader.end)
  }

  #copyTo(position: number): void {
    const { reader } = this.#code
    this.#out.bytes(reader.bytes, reader.position, position)
    reader.position = position
  }

  #charge({ at, place, pays, checks }: Stretch): void {
    const code = this.#code
    const out = this.#out
    this.#copyTo(at)
    if (place === 'taken branch' || place === 'taken branch with values') code.next()
    if (place === 'taken branch') out.op(Op.if, EMPTY_BLOCK)
    else if (place === 'missing else') out.byte(Op.else)
    out.pay(pays)
    if (checks) out.check()
    if (place === 'taken branch') out.op(Op.br, code.index + 1).byte(Op.end)
    // An `if` around this one would need a new type, so it pays first and is refunded if it falls through.
    else if (place === 'taken branch with values') out.op(Op.brIf, code.index).pay(-pays)
  }

  #patch(position: number): void {
    const code = this.#code
    const out = this.#out
    this.#copyTo(position)
    const opcode = code.next()
    switch (opcode) {
      case Op.call:
      case Op.returnCall:
        out.op(opcode, out.numbering.function(code.index))
        return
      case Op.refFunc:
        out.op(opcode, out.numbering.reference(code.index))
        return
      case Op.globalGet:
      case Op.globalSet:
        if (opcode === Op.globalSet && isReference(this.#outline.globals[code.index].value)) out.hook('touch')
        out.op(opcode, out.numbering.global(code.index))
        return
      case Op.memoryGrow:
        out.hook('growMemory')
        break
      case Op.tableGrow:
        out.hook('growTable')
        break
      case Op.memoryInit:
      case Op.memoryCopy:
      case Op.memoryFill:
        out.routine('payForBytes')
        break
      case Op.tableInit:
      case Op.tableCopy:
      case Op.tableFill:
        out.routine('payForElements').hook('touch')
        break
      case Op.tableSet:
      case Op.dataDrop:
      case Op.elemDrop:
        out.hook('touch')
    }
    out.bytes(code.reader.bytes, position, code.reader.position)
    if (opcode === Op.memoryGrow || opcode === Op.tableGrow) out.hook('grown')
  }
}
