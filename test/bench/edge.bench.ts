// On workerd, Deno, Bun and Chromium: a call against Node's and Extism's, and a cold start against plain jco's.
import { copyFileSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { transpileBytes } from '@bytecodealliance/jco-transpile'
import { type Launch, launcher } from '../edge/launch.ts'
import { appFrom, MORTISE, ROOT, run } from '../edge/runtimes.ts'
import { median, printTable, type Row } from './measure.ts'

/** Each round starts every runtime again, so that a slow spell of the machine falls on all alike. */
const CALL_ROUNDS = 3
const COLD_ROUNDS = 9

async function prepare(folder: string): Promise<void> {
  const plugins = ['test/plugins/echo', 'plugins/markdown'].map((path) => join(ROOT, path))
  await run([process.execPath, MORTISE, 'bundle', ...plugins, '--out', 'bundle'], folder)
  copyFileSync('test/peers/extism-echo/peer.wasm', join(folder, 'peer.wasm'))
  copyFileSync('test/bench/measure.ts', join(folder, 'measure.ts'))
  symlinkSync(join(ROOT, 'node_modules/@extism'), join(folder, 'node_modules/@extism'))

  const options = { name: 'peer', instantiation: 'sync', emitTypescriptDeclarations: false } as const
  const { files } = await transpileBytes(readFileSync('plugins/markdown/plugin.wasm'), options)
  const cores = Object.keys(files).filter((name) => name.endsWith('.wasm'))
  mkdirSync(join(folder, 'jco'))
  for (const name of ['peer.js', ...cores]) writeFileSync(join(folder, 'jco', name), files[name])
  const imports = cores.map((name, at) => `import core${at} from './${name}'\n`).join('')
  const list = cores.map((name, at) => `['${name}', core${at}]`)
  writeFileSync(join(folder, 'jco/cores.js'), `${imports}export default [${list}]`)
}

async function inRounds<T>(rounds: number, contenders: Record<string, () => Promise<T>>): Promise<Record<string, T[]>> {
  const entries = Object.entries(contenders).map(([name, go]) => ({ name, go, results: [] as T[] }))
  for (let round = 0; round < rounds; round++) {
    for (const { go, results } of round % 2 ? entries.toReversed() : entries) results.push(await go())
  }
  return Object.fromEntries(entries.map(({ name, results }) => [name, results]))
}

type Runtimes = [name: string, launch: (program: string) => Promise<Launch>][]

async function calls(folder: string, runtimes: Runtimes): Promise<void> {
  const results = await inRounds(CALL_ROUNDS, {
    Node: async () => JSON.parse((await run([process.execPath, 'calls-node.js'], folder)).stdout),
    ...Object.fromEntries(runtimes.map(([name, launch]) => [name, async () => (await launch('calls-edge')).value])),
  })
  const time = (runtime: string, size: string, how: string): number =>
    median(results[runtime].map((one) => one[size][how]))
  const rowsOf = (peer: (runtime: string, size: string, placement: string) => Partial<Row>): Row[] =>
    runtimes.flatMap(([runtime]) =>
      ['inline', 'sync'].flatMap((placement) =>
        Object.keys(results.Node[0]).map((size) => ({
          name: `${runtime}, ${placement}, ${size}`,
          ours: time(runtime, size, placement),
          ...peer(runtime, size, placement),
        })),
      ),
    )
  printTable(
    `An echo against the same placement on Node ${process.versions.node}`,
    rowsOf((_, size, placement) => ({ peer: time('Node', size, placement), kind: 'cost', floor: 1.5 })),
  )
  printTable(
    'The least that an echo can cost: a copy of its 64 KB into a new array, against the same on Node',
    runtimes.map(([name]) => ({
      name,
      ours: time(name, '64 KB', 'copy'),
      peer: time('Node', '64 KB', 'copy'),
      kind: 'cost',
    })),
  )
  printTable(
    'An echo against Extism on the calling thread of the same runtime, where it cannot be stopped',
    rowsOf((runtime, size) => ({ peer: time(runtime, size, 'extism') })),
  )
}

async function coldStarts(runtimes: Runtimes): Promise<void> {
  const rows: Record<'whole' | 'inside', Row[]> = { whole: [], inside: [] }
  for (const [name, launch] of runtimes) {
    const { ours, peer } = await inRounds(COLD_ROUNDS, {
      ours: () => launch('first-ours'),
      peer: () => launch('first-jco'),
    })
    if (![...ours, ...peer].every(({ value }) => String(value).includes('<h1>Hi</h1>')))
      throw new Error('A wrong answer.')
    for (const span of ['whole', 'inside'] as const) {
      const time = (launches: Launch[]): number => 1000 * median(launches.map((one) => one[span]))
      rows[span].push({ name, ours: time(ours), peer: time(peer), kind: 'cost', floor: 2 })
    }
  }
  printTable("The first call into a Rust plugin against plain jco's, from the start of the process or page", rows.whole)
  printTable('The same, from the import of the program', rows.inside)
}

const folder = appFrom('test/edge/bench')
await prepare(folder)
const { runtimes, close } = await launcher(folder, ['calls-edge', 'first-ours', 'first-jco'])
try {
  await calls(folder, Object.entries(runtimes))
  await coldStarts(Object.entries(runtimes))
} finally {
  await close()
  rmSync(folder, { recursive: true })
}
