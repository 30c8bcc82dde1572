import { refuse } from './error.ts'
import { EMPTY_BLOCK, Op } from './format.ts'
import type { Reader } from './reader.ts'
import { readHeapType, readValueType } from './types.ts'

/** What follows an opcode. */
const Shape = {
  unknown: 0,
  none: 1,
  index: 2,
  twoIndices: 3,
  integer: 4,
  memory: 5,
  memoryAndLane: 6,
  lane: 7,
  fourBytes: 8,
  eightBytes: 9,
  sixteenBytes: 10,
  block: 11,
  tryTable: 12,
  labels: 13,
  types: 14,
  heapType: 15,
} as const

/** Every supported opcode, in hexadecimal. What is not listed is refused. */
const OPCODES: [shape: number, ranges: string][] = [
  [Shape.none, '00-01 05 0a-0b 0f 19-1b 45-c4 d1 fc00-fc07 fd0e-fd14 fd23-fd53 fd5e-fd99 fd9b-fda1 fda3-fda4'],
  [Shape.none, 'fda7-fdae fdb1 fdb5-fdba fdbc-fdc1 fdc3-fdc4 fdc7-fdce fdd1 fdd5-fde1 fde3-fded fdef-fdff'],
  [Shape.index, '07-09 0c-0d 10 12 18 20-26 3f-40 d2 fc09 fc0b fc0d fc0f-fc11'],
  [Shape.twoIndices, '11 13 fc08 fc0a fc0c fc0e'],
  [Shape.integer, '41-42'],
  [Shape.memory, '28-3e fd00-fd0b fd5c-fd5d'],
  [Shape.memoryAndLane, 'fd54-fd5b'],
  [Shape.lane, 'fd15-fd22'],
  [Shape.fourBytes, '43'],
  [Shape.eightBytes, '44'],
  [Shape.sixteenBytes, 'fd0c-fd0d'],
  [Shape.block, '02-04 06'],
  [Shape.tryTable, '1f'],
  [Shape.labels, '0e'],
  [Shape.types, '1c'],
  [Shape.heapType, 'd0'],
]

const SHAPES = new Uint8Array(0xfe00)
for (const [shape, ranges] of OPCODES) {
  for (const range of ranges.split(' ')) {
    const [first, last = first] = range.split('-').map((digits) => Number.parseInt(digits, 16))
    SHAPES.fill(shape, first, last + 1)
  }
}

/** The `index` of a block whose type is written in place. */
export const NO_RESULT = -1
export const ONE_RESULT = -2

const NAMES_ITS_MEMORY = 0x40

/** Reads instructions one at a time. Its fields describe the last one read. */
export class Decoder {
  readonly reader: Reader
  /** Where the instruction starts. It ends at the reader's position. */
  start = 0
  /** Its first index, or a block's type. */
  index = 0
  /** The targets of a `br_table` or a `try_table`. */
  labels: number[] = []

  constructor(reader: Reader) {
    this.reader = reader
  }

  /** Moves past one instruction, and returns its opcode. */
  next(): number {
    const { reader } = this
    this.start = reader.position
    let opcode = reader.byte()
    if (opcode === 0xfc || opcode === 0xfd) {
      const second = reader.u32()
      if (second > 0xff) refuseOpcode(opcode, second)
      opcode = (opcode << 8) | second
    }
    const shape = SHAPES[opcode]
    if (shape === Shape.index) this.index = reader.u32()
    else if (shape === Shape.integer) reader.skipInteger()
    else if (shape !== Shape.none) this.#immediates(shape, opcode)
    return opcode
  }

  /** The opcode of each instruction of a constant expression, with its `end`. */
  *constant(): Generator<number> {
    for (let opcode = -1; opcode !== Op.end; ) {
      opcode = this.next()
      yield opcode
    }
  }

  #immediates(shape: number, opcode: number): void {
    const { reader } = this
    switch (shape) {
      case Shape.memory:
      case Shape.memoryAndLane:
        if (reader.u32() & NAMES_ITS_MEMORY) reader.u32()
        reader.skipInteger()
        if (shape === Shape.memoryAndLane) reader.skip(1)
        break
      case Shape.block:
        this.#blockType()
        break
      case Shape.twoIndices:
        this.index = reader.u32()
        reader.u32()
        break
      case Shape.lane:
        reader.skip(1)
        break
      case Shape.fourBytes:
        reader.skip(4)
        break
      case Shape.eightBytes:
        reader.skip(8)
        break
      case Shape.sixteenBytes:
        reader.skip(16)
        break
      case Shape.labels:
        this.labels = reader.vector(() => reader.u32())
        this.labels.push(reader.u32())
        break
      case Shape.tryTable:
        this.#blockType()
        this.labels = reader.vector(() => {
          const namesTag = reader.byte() < 2
          if (namesTag) reader.u32()
          return reader.u32()
        })
        break
      case Shape.types:
        reader.vector(() => readValueType(reader))
        break
      case Shape.heapType:
        readHeapType(reader)
        break
      default:
        if (opcode > 0xff) refuseOpcode(opcode >> 8, opcode & 0xff)
        refuseOpcode(opcode)
    }
  }

  #blockType(): void {
    const { reader } = this
    const first = reader.peek()
    if (first === EMPTY_BLOCK) {
      reader.skip(1)
      this.index = NO_RESULT
    } else if (first > EMPTY_BLOCK && first < 0x80) {
      readValueType(reader)
      this.index = ONE_RESULT
    } else {
      this.index = reader.s33()
      if (this.index < 0) reader.fail('a block type is unknown')
    }
  }
}

function refuseOpcode(first: number, second?: number): never {
  if (first === 0xfb || first === 0xd3) refuse('GC types')
  if (first === 0xfe) refuse('atomic instructions (threads)')
  if ([0x14, 0x15, 0xd4, 0xd5, 0xd6].includes(first)) refuse('typed function references')
  if (second === undefined) refuse(`the unknown opcode 0x${first.toString(16)}`)
  if (first === 0xfd && second >= 0x100 && second <= 0x113) refuse('relaxed SIMD')
  if (first === 0xfc && second >= 0x13 && second <= 0x16) refuse('wide arithmetic')
  return refuse(`the unknown opcode 0x${first.toString(16)} 0x${second.toString(16)}`)
}

/** Reads the declarations that open a function's body, and returns how many locals they make. */
export function readLocals(reader: Reader): number {
  let locals = 0
  for (let groups = reader.u32(); groups > 0; groups--) {
    locals += reader.u32()
    readValueType(reader)
  }
  return locals
}
