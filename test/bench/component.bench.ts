// Calls with values, and new instances, against jco's glue. Both sides run the same core modules, with no meter.
import { readFileSync } from 'node:fs'
import type { LinkOptions } from '../../host/sandbox/component/binding.ts'
import { link } from '../../host/sandbox/component/link.ts'
import { readComponent } from '../../host/sandbox/component/read.ts'
import { compile, instantiate, MODES, Tally } from '../sandbox/component/instance.ts'
import { toJco, transpile } from '../sandbox/component/jco.ts'
import { relay } from '../sandbox/component/relay.ts'
import { measure, printTable, type Row } from './measure.ts'

const ROUNDS = { rounds: 9, roundMs: 20, warmUpMs: 100 }
/** How many microseconds more than jco's a simple call may take. */
const MARGIN = 2

const CALLS: [name: string, type: string, value: unknown, simple: boolean][] = [
  ['a number', 'u32', 7, true],
  ['a string of 64 B', 'string', 'x'.repeat(64), true],
  ['1 KB of bytes', 'list<u8>', new Uint8Array(1024), true],
  ['a record', 'padded', { a: 1, 'big-one': 2, c: 3, d: 'four', e: 5, f: true }, true],
  ['100 records', 'list<point>', Array.from({ length: 100 }, (_, x) => ({ x, y: x })), false],
]

const echo = (value: unknown): unknown => value
const bytes = await relay(CALLS.map(([, type]) => type))

for (const { suspend } of MODES) {
  const names = CALLS.map((_, n) => `run-t${n}`)
  const glue = await transpile(bytes, suspend ? { asyncMode: 'jspi', asyncExports: names } : {})
  const peer = glue(Object.fromEntries(CALLS.map((_, n) => [`echo-t${n}`, { default: echo }])))
  const { plan, exports } = instantiate(bytes, { suspend, resolve: () => ({ call: echo }) })
  const rows: Row[] = []
  for (const [n, [name, , value, simple]] of CALLS.entries()) {
    const theirs = toJco(plan, plan.funcTypes[plan.exports[n].type].result, value)
    const run = peer[`runT${n}`]
    const times = await measure({ ours: () => exports[n].call(value), peer: () => run(theirs) }, ROUNDS)
    rows.push({ name, ...times, kind: 'cost', floor: simple ? (times.peer + MARGIN) / times.peer : undefined })
  }
  printTable(`A value through an export and an import and back, against jco${suspend ? ', under JSPI' : ''}`, rows)
}

const plugin = readFileSync(new URL('../plugins/echo/plugin.wasm', import.meta.url))
const { plan, modules } = compile(plugin)
const glue = await transpile(plugin)
const imports = Object.fromEntries(
  plan.imports.map((func) => [func.interface.split('@')[0], { call: echo, emit: echo }]),
)
const options: LinkOptions = {
  budget: new Tally(),
  suspend: false,
  resolve: () => ({ call: echo }),
  fail(error): never {
    throw error
  },
}
const linking = await measure({ ours: () => link(plan, modules, options), peer: () => glue(imports) }, ROUNDS)
const reading = await measure({ ours: () => readComponent(plugin) }, ROUNDS)
printTable('A small Rust plugin, against jco', [
  { name: 'a new instance', ...linking, floor: 1 },
  { name: 'reading the component', ...reading },
])
