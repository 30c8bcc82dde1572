// Binaries that know nothing of Mortise, metered and with default limits, against the hosts that they were made for.
import { readFileSync } from 'node:fs'
import theirs from '@extism/extism'
import { createHost } from 'mortise'
import compatible from 'mortise/extism'
import { transpile } from '../sandbox/component/jco.ts'
import { geometricMean, measure, printTable, type Row } from './measure.ts'

const SIZES = { '64 B': 64, '1 KB': 1024, '64 KB': 65_536 }
const ROUNDS = { rounds: 11, roundMs: 20 }
const ECHO = new Uint8Array(readFileSync('test/peers/extism-echo/peer.wasm'))
const STOPPABLE = { runInWorker: true, timeoutMs: 25_000 }
/** How many microseconds more than jco's a call may take. */
const MARGIN = 2

const host = await createHost()

async function againstExtism(title: string, echo: (data: Uint8Array) => unknown, options: object, bars: Partial<Row>) {
  const extism = await theirs({ wasm: [{ data: ECHO }] }, options)
  const rows: Row[] = []
  for (const [name, size] of Object.entries(SIZES)) {
    const data = crypto.getRandomValues(new Uint8Array(size))
    const contenders = { ours: () => echo(data), peer: () => extism.call('echo', data) }
    for (const call of Object.values(contenders)) {
      const got = await call()
      if (!Buffer.from(data).equals(got.bytes?.() ?? got)) throw new Error('An echo came back changed.')
    }
    rows.push({ name: `echo, ${name}`, ...(await measure(contenders, ROUNDS)) })
  }
  const ratio = geometricMean(rows.map(({ ours, peer }) => peer / ours))
  printTable(title, [...rows, { name: 'geometric mean', ratio, ...bars }])
  await extism.close()
}

await host.load(ECHO, { as: 'inline', placement: 'inline' })
await host.load(ECHO, { as: 'sync', placement: 'sync' })
const imported = await compatible(ECHO, { timeoutMs: STOPPABLE.timeoutMs })
await againstExtism(
  'An Extism plugin: call, against Extism with a timeout',
  (data) => host.call('inline.echo', data),
  STOPPABLE,
  { floor: 10 },
)
await againstExtism('The same through mortise/extism', (data) => imported.call('echo', data), STOPPABLE, { floor: 10 })
await againstExtism(
  'An Extism plugin: callSync, against Extism with no way to stop it',
  (data) => host.callSync('sync.echo', data),
  {},
  { floor: 1, target: 2 },
)
await imported.close()

const component = readFileSync('test/peers/wit-rust/peer.wasm')
const unused = (): never => {
  throw new Error('No call here reaches an import.')
}
await host.use({
  name: 'mirror',
  version: '1.0.0',
  start: (ctx) => ['mirror.reflect', 'mirror.lookup'].map((id) => ctx.provide(id, unused)),
})
for (const placement of ['sync', 'inline'] as const) {
  const as = `wit-${placement}`
  await host.load(component, { as, placement, grant: 'all' })
  const glue = await transpile(
    component,
    placement === 'inline' ? { asyncMode: 'jspi', asyncExports: ['count', 'greet'] } : {},
  )
  const jco = glue({ 'example:types/mirror': { reflect: unused, lookup: unused } })
  const call = placement === 'sync' ? host.callSync.bind(host) : host.call.bind(host)
  const [count, greet, name] = [`${as}.count`, `${as}.greet`, 'x'.repeat(64)]
  if ((await call(greet, { name })) !== (await jco.greet(name))) throw new Error('The greetings differ.')
  const calls = {
    'a number': { ours: () => call(count, {}), peer: () => jco.count() },
    'a string of 64 B': { ours: () => call(greet, { name }), peer: () => jco.greet(name) },
  }
  const rows: Row[] = []
  for (const [name, contenders] of Object.entries(calls)) {
    const times = await measure(contenders, ROUNDS)
    rows.push({ name, ...times, kind: 'cost', floor: (times.peer + MARGIN) / times.peer })
  }
  printTable(`A WIT component in the ${placement} placement, against jco's glue with no meter`, rows)
}
await host.close()
