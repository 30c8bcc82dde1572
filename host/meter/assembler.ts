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
  /**
   * A local that holds a copy of the counter, if this function has one. Payments are worked out from it and written to
   * both, so a loop never waits to read back what it has just stored, and a trap loses nothing.
   */
  mirror: number | undefined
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

  /** Brings the mirror up to date. */
  reload(): this {
    return this.mirror === undefined ? this : this.getCounter().op(Op.localSet, this.mirror)
  }

  pay(fuel: number): this {
    if (fuel === 0) return this
    this.#getFuel().i32(fuel).byte(Op.i32Sub)
    if (this.mirror !== undefined) this.op(Op.localTee, this.mirror)
    return this.setCounter()
  }

  check(): this {
    this.#getFuel().i32(0).byte(Op.i32LtS)
    this.#unlikely.push(this.length)
    return this.op(Op.if, EMPTY_BLOCK).routine('refuel').reload().byte(Op.end)
  }

  /** Takes what has been written, and starts afresh. */
  finish(): Body {
    const body = { bytes: this.written.slice(), unlikely: this.#unlikely }
    this.length = 0
    this.#unlikely = []
    this.mirror = undefined
    return body
  }

  #getFuel(): this {
    return this.mirror === undefined ? this.getCounter() : this.op(Op.localGet, this.mirror)
  }
}
