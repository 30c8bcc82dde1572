// A PDK moves its data eight bytes at a time, with one call to the host for each. Those calls go to this small module,
// which has the memory of the blocks. So they never leave Wasm, and being metered, its memory and its work both count.
import { FUNCTION_TYPE, HEADER, Op, Section, TYPE_CODES } from '../../../meter/format.ts'
import { Writer } from '../../../meter/writer.ts'

/** The input lies at a fixed place, behind room for a header. */
export const INPUT_AT = 64

/** Room for a page of input and most of a page of output. */
export const WORDS_PAGES = 2

const { i32: I32, i64: I64 } = TYPE_CODES
const WRAP = 0xa7
/** The low half of an address is a place in the memory. */
const PLACE = [Op.localGet, 0, WRAP]
const VALUE = [Op.localGet, 1]
const [LOAD_U8, LOAD_U64, STORE_U8, STORE_U64] = [0x2d, 0x29, 0x3a, 0x37]

const FUNCTIONS: [name: string, params: number[], results: number[], code: number[]][] = [
  ['load_u8', [I64], [I32], [...PLACE, LOAD_U8, 0, 0]],
  ['load_u64', [I64], [I64], [...PLACE, LOAD_U64, 0, 0]],
  ['input_load_u8', [I64], [I32], [...PLACE, LOAD_U8, 0, INPUT_AT]],
  ['input_load_u64', [I64], [I64], [...PLACE, LOAD_U64, 0, INPUT_AT]],
  ['store_u8', [I64, I32], [], [...PLACE, ...VALUE, STORE_U8, 0, 0]],
  ['store_u64', [I64, I64], [], [...PLACE, ...VALUE, STORE_U64, 0, 0]],
  ['grow', [I32], [I32], [Op.localGet, 0, Op.memoryGrow, 0]],
]

/** The module, not yet metered. */
export function wordsModule(): Uint8Array {
  return new Writer()
    .bytes(HEADER)
    .section(Section.type, (types) =>
      types.vector(FUNCTIONS, ([, from, to]) => types.byte(FUNCTION_TYPE).sized(from).sized(to)),
    )
    .section(Section.function, (functions) => functions.vector(FUNCTIONS, (_, index) => functions.u32(index)))
    .section(Section.memory, (memories) => memories.bytes([1, 0, WORDS_PAGES]))
    .section(Section.export, (exports) => {
      exports.u32(FUNCTIONS.length + 1)
      for (const [index, [name]] of FUNCTIONS.entries()) exports.name(name).op(0, index)
      exports.name('memory').op(2, 0)
    })
    .section(Section.code, (bodies) => bodies.vector(FUNCTIONS, ([, , , code]) => bodies.sized([0, ...code, Op.end])))
    .written
}
