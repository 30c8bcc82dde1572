import { Assembler, type Body } from './assembler.ts'
import { Verdict } from './contract.ts'
import { EMPTY_BLOCK, Op } from './format.ts'
import { type Numbering, ROUTINE_NAMES, type Routine } from './numbering.ts'
import type { Outline } from './outline.ts'
import { BYTES_PER_FUEL, Price, priceOfValues } from './rules.ts'
import { isReference, type ValueType } from './types.ts'

/** No engine allows a table this long, so a longer run traps. Paying for no more keeps the counter from wrapping. */
const MAX_ELEMENTS = 2 ** 24

const LANES = [0, 1, 2, 3]

/** The bodies of the routines and then the gates, which the meter appends to a module. */
export function writeRoutines(outline: Outline, numbering: Numbering, tailCalls: boolean): Body[] {
  const out = new Assembler(numbering)
  const state = outline.globals.flatMap(({ value, mutable }, index) =>
    mutable && !isReference(value) ? [{ type: value, index }] : [],
  )
  const argument = (): Assembler => out.op(Op.localGet, 0)
  const payAndReturnArgument = (): Assembler => out.byte(Op.i32Sub).setCounter().check().op(Op.localGet, 0)
  const writers: Record<Routine, () => unknown> = {
    refuel: () => writeRefuel(out),
    payForBytes: () => {
      out.getCounter().op(Op.localGet, 0).i32(BYTES_PER_FUEL).byte(Op.i32DivU)
      payAndReturnArgument()
    },
    payForElements: () => {
      out.getCounter().op(Op.localGet, 0).i32(MAX_ELEMENTS)
      argument().i32(MAX_ELEMENTS).byte(Op.i32LtU).byte(Op.select).i32(Price.element).byte(Op.i32Mul)
      payAndReturnArgument()
    },
    fill: () => {
      argument().setCounter().op(Op.localGet, 1).op(Op.if, EMPTY_BLOCK)
      argument().op(Op.localGet, 1).i32(1).byte(Op.i32Sub).hook('fillOthers').byte(Op.end)
    },
    balance: () => {
      out.getCounter().op(Op.localGet, 0).byte(Op.i32Eqz).op(Op.brIf, 0)
      argument().i32(1).byte(Op.i32Sub).hook('balanceOfOthers').byte(Op.i32Add)
    },
    trap: () => out.byte(Op.unreachable),
    save: () => {
      for (const { type, index } of state) writeSave(out, type, index)
    },
    load: () => {
      for (const { type, index } of state) writeLoad(out, type, index)
    },
  }
  const gate = (func: number): void => {
    const { params } = outline.signature(func)
    out.pay(1 + priceOfValues(params.length)).check()
    for (const index of params.keys()) out.op(Op.localGet, index)
    out.op(tailCalls ? Op.returnCall : Op.call, func)
  }
  const body = (write: () => unknown): Body => {
    out.u32(0)
    write()
    return out.byte(Op.end).finish()
  }
  return [
    ...ROUTINE_NAMES.map((name) => body(writers[name])),
    ...[...numbering.gates.keys()].map((func) => body(() => gate(func))),
  ]
}

/** A suspending import throws where the stack cannot be suspended, so a plain one is asked first. */
function writeRefuel(out: Assembler): void {
  out.op(Op.block, EMPTY_BLOCK).op(Op.block, EMPTY_BLOCK).getCounter().i32(0).setCounter().hook('ask')
  const depths = { [Verdict.proceed]: 2, [Verdict.wait]: 0, [Verdict.stop]: 1 }
  out.op(Op.brTable, 2).bytes(Object.values(depths)).byte(Op.end)
  out.hook('wait').byte(Op.i32Eqz).op(Op.brIf, 1).byte(Op.end)
  // A thrown exception would reach the guest's catch_all. Only a trap is sure to end it.
  out.byte(Op.unreachable)
}

/** Globals cross as bits, since JavaScript has no vectors and does not keep the payload of a NaN. */
function writeSave(out: Assembler, type: ValueType, index: number): void {
  const get = (): Assembler => out.op(Op.globalGet, index)
  if (type === 'i32') get().hook('put')
  else if (type === 'f32') get().byte(Op.i32ReinterpretF32).hook('put')
  else if (type === 'v128') for (const lane of LANES) get().prefixed(Op.i32x4ExtractLane).byte(lane).hook('put')
  else {
    for (const shift of [0, 32]) {
      get().bytes(type === 'f64' ? [Op.i64ReinterpretF64] : [])
      out.op(Op.i64Const, shift).byte(Op.i64ShrU).byte(Op.i32WrapI64).hook('put')
    }
  }
}

function writeLoad(out: Assembler, type: ValueType, index: number): void {
  out.hook('take')
  if (type === 'f32') out.byte(Op.f32ReinterpretI32)
  else if (type === 'v128') {
    out.prefixed(Op.i32x4Splat)
    for (const lane of LANES.slice(1)) out.hook('take').prefixed(Op.i32x4ReplaceLane).byte(lane)
  } else if (type !== 'i32') {
    out.byte(Op.i64ExtendI32U).hook('take').byte(Op.i64ExtendI32U).op(Op.i64Const, 32).byte(Op.i64Shl).byte(Op.i64Or)
    if (type === 'f64') out.byte(Op.f64ReinterpretI64)
  }
  out.op(Op.globalSet, index)
}
