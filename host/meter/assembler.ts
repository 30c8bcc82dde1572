import type { Hook } from './contract.ts'
import { EMPTY_BLOCK, Op } from './format.ts'
import type { Numbering, Routine } from './numbering.ts'
import { Writer } from './writer.ts'

/** A finished function. */
export interface Body {
  bytes: Uint8Array
  /** The offset of each `if` that is almost never taken. */
  unlikely: number[]
}

/** Writes the bodies of functions, one after another, and knows the instructions that deal with fuel. */
export class Assembler extends Writer {
  readonly numbering: Numbering
  #unlikely: number[] = []

  constructor(numbering: Numbering) {
    super()
    this.numbering = numbering
  }

  i32(value: number): this {
    return this.byte(Op.i32Const).s32(value)
  }

  /** An instruction with a prefix. */
  prefixed(opcode: number): this {
    return this.op(opcode >> 8, opcode & 0xff)
  }

  hook(name: Hook): this {
    return this.op(Op.call, this.numbering.hook(name))
  }

  routine(name: Routine): this {
    return this.op(Op.call, this.numbering.routine(name))
  }

  getCounter(): this {
    return this.op(Op.globalGet, this.numbering.counter)
  }

  setCounter(): this {
    return this.op(Op.globalSet, this.numbering.counter)
  }

  pay(fuel: number): this {
    return fuel === 0 ? this : this.getCounter().i32(fuel).byte(Op.i32Sub).setCounter()
  }

  check(): this {
    this.getCounter().i32(0).byte(Op.i32LtS)
    this.#unlikely.push(this.length)
    return this.op(Op.if, EMPTY_BLOCK).routine('refuel').byte(Op.end)
  }

  /** Takes what has been written, and starts afresh. */
  finish(): Body {
    const body = { bytes: this.written.slice(), unlikely: this.#unlikely }
    this.length = 0
    this.#unlikely = []
    return body
  }
}
