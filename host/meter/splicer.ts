import type { Assembler } from './assembler.ts'
import type { Decoder } from './decoder.ts'
import type { Flow } from './flow.ts'
import { EMPTY_BLOCK, Op } from './format.ts'
import { needsCounter } from './settle.ts'
import type { Stretch } from './stretch.ts'

/** Copies one function, with its payments put in and its callees renumbered. */
export class Splicer {
  readonly #code: Decoder
  readonly #out: Assembler

  constructor(code: Decoder, out: Assembler) {
    this.#code = code
    this.#out = out
  }

  write({ stretches, patches }: Flow): void {
    let patched = 0
    for (const stretch of stretches) {
      if (stretch.ways === 0 || !(stretch.stale || stretch.checks || stretch.pays > 0)) continue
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

  #charge(stretch: Stretch): void {
    const { at, place, pays, checks, stale } = stretch
    const code = this.#code
    const out = this.#out
    this.#copyTo(at)
    if (stale && needsCounter(stretch)) out.reload()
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
      case Op.globalSet:
      case Op.tableSet:
      case Op.dataDrop:
      case Op.elemDrop:
        out.hook('touch')
    }
    out.bytes(code.reader.bytes, position, code.reader.position)
    if (opcode === Op.memoryGrow || opcode === Op.tableGrow) out.hook('grown')
  }
}
