// Modules that grow, change their state and never end, held to a model of the memory limit and of snapshots.
import { isDeepStrictEqual } from 'node:util'
import { PAGE_BYTES } from '../../../meter/format.ts'
import { Budget, meter } from '../../../meter/index.ts'
import { ELEMENT_BYTES } from '../../../meter/rules.ts'
import type { Random } from '../../random.ts'
import { insist } from '../breach.ts'
import type { Case } from '../lab.ts'
import { assemble } from '../tools.ts'
import { engineFeatures } from './engine.ts'

type Exports = Record<string, (count?: number) => number>

/** For each kind of state, its declaration, how it is changed, and how it is read as an `i32`. */
const STATES = [
  ...['i32', 'i64', 'f32', 'f64'].map((type) => [
    `(global $${type} (mut ${type}) (${type}.const 0))`,
    `(global.set $${type} (${type}.add (global.get $${type}) (${type}.const 1)))`,
    `(${type}.ne (global.get $${type}) (${type}.const 0))`,
  ]),
  [
    '(global $v (mut v128) (v128.const i64x2 0 0))',
    '(global.set $v (v128.const i32x4 0 0 0 1))',
    '(v128.any_true (global.get $v))',
  ],
  ['(global $r (mut funcref) (ref.null func))', '(global.set $r (ref.func $idle))', '(ref.is_null (global.get $r))'],
  ['', '(i32.store (i32.const 65532) (i32.const 1))', '(i32.load (i32.const 65532))'],
  ['', '(table.set 0 (i32.const 0) (ref.func $idle))', '(ref.is_null (table.get 0 (i32.const 0)))'],
  ['', '(drop (memory.grow (i32.const 1)))', '(memory.size)'],
  ['', '(drop (table.grow 0 (ref.null func) (i32.const 1)))', '(table.size 0)'],
  ['(data $d "a")', '(data.drop $d)', '(memory.init $d (i32.const 0) (i32.const 0) (i32.const 1)) (i32.const 0)'],
]

const ENDLESS = [
  '(loop (br 0))',
  '(loop (br_if 0 (i32.const 1)))',
  '(loop (block (br_table 1 0 (i32.const 0))))',
  '(loop (call $idle) (br 0))',
  '(loop (call_indirect (i32.const 1)) (br 0))',
  '(loop (loop (br 1)))',
  '(loop (memory.fill (i32.const 0) (i32.const 0) (i32.const 65536)) (br 0))',
  '(loop (table.fill 0 (i32.const 0) (ref.null func) (i32.const 1)) (br 0))',
]

export const growthCase: Case = async (random, lab) => {
  const memories = (await lab.once(engineFeatures)).includes('multimemory') ? 1 + random.below(3) : 1
  const stores = [
    ...random.list(memories, (at) => ({ unit: PAGE_BYTES, grow: `memory.grow ${at}`, declare: '(memory 1)' })),
    ...random.list(1 + random.below(2), (at) => ({
      unit: ELEMENT_BYTES,
      grow: `table.grow ${at} (ref.null func)`,
      declare: '(table 2 funcref)',
    })),
  ]
  const [declaration, change, read] = random.pick(STATES)
  const bytes = await assemble(`(module ${stores.map(({ declare }) => declare).join(' ')} ${declaration}
    (func $idle) (elem (i32.const 1) $idle) (func (export "spin") ${random.pick(ENDLESS)})
    (func (export "change") ${change}) (func (export "read") (result i32) ${read})
    ${stores.map(({ grow }, at) => `(func (export "${at}") (param i32) (result i32) (${grow} (local.get 0)))`).join(' ')})`)

  let used = memories * PAGE_BYTES + (stores.length - memories) * 2 * ELEMENT_BYTES
  const limit = used + random.size(16 * PAGE_BYTES)
  const budget = new Budget({ fuel: Infinity, memory: limit })
  const exports = budget.link(new WebAssembly.Module(meter(bytes))).instance.exports as Exports
  for (let left = random.below(8); left > 0; left--) {
    const at = random.below(stores.length)
    const { unit, grow } = stores[at]
    const count = nearTheEdge(random, Math.floor((limit - used) / unit))
    const fits = used + count * unit <= limit
    const what = `${grow} by ${count}, with ${used} of ${limit} bytes used,`
    insist((exports[at](count) !== -1) === fits, `${what} ${fits ? 'failed' : 'passed the limit'}.`)
    if (fits) used += count * unit
    insist(budget.memoryUsed === used, `After ${what} the budget counts ${budget.memoryUsed}.`)
  }

  const outcomeOf = (name: string): unknown => {
    try {
      return exports[name]()
    } catch (error) {
      return String(error)
    }
  }
  const [before, snapshot] = [outcomeOf('read'), budget.snapshot()]
  exports.change()
  if (budget.restore(snapshot)) {
    insist(isDeepStrictEqual(outcomeOf('read'), before), `A snapshot was restored, and ${change} is not undone.`)
  }
  budget.begin(random.size(1e6), limit)
  outcomeOf('spin')
  insist(budget.exhausted === 'fuel', 'An endless loop ended, and not for want of fuel.')
}

const nearTheEdge = (random: Random, room: number): number =>
  random.pick([0, 1, room, room + 1, random.below(room + 1), random.size(2 ** 32 - 2)])
