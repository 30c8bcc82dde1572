// A call into a Rust plugin, with default limits, metering and both schema checks, against the same in Extism.
import { execFileSync } from 'node:child_process'
import { readFileSync, rmSync } from 'node:fs'
import createPlugin from '@extism/extism'
import { buildSync } from 'esbuild'
import { createHost } from 'mortise'
import { geometricMean, measure, printTable, type Row } from './measure.ts'

const SIZES = { '64 B': 64, '1 KB': 1024, '64 KB': 65_536 }
const PEER = { wasm: [{ data: new Uint8Array(readFileSync('test/peers/extism-echo/peer.wasm')) }] }
const STOPPABLE = { runInWorker: true, timeoutMs: 25_000 }
const node = `Node ${process.versions.node}`

async function compare(
  title: string,
  placement: 'sync' | 'inline' | 'worker',
  bars: Partial<Row>,
  each: Partial<Row> = {},
) {
  const host = await createHost()
  await host.load('test/plugins/echo', { placement })
  const extism = await createPlugin(PEER, placement === 'sync' ? {} : STOPPABLE)
  const rows: Row[] = []
  for (const [name, size] of Object.entries(SIZES)) {
    const data = crypto.getRandomValues(new Uint8Array(size))
    const ours =
      placement === 'sync' ? () => host.callSync('echo.echo', { data }) : () => host.call('echo.echo', { data })
    const peer = () => extism.call('echo', data)
    for (const got of [(await ours()).data, (await peer()).bytes()]) {
      if (!Buffer.from(data).equals(got)) throw new Error('An echo came back changed.')
    }
    rows.push({ name: `echo, ${name}`, ...(await measure({ ours, peer })), ...each })
  }
  const ratio = geometricMean(rows.map(({ ours, peer }) => peer / ours))
  printTable(`${title}, on ${node}`, [...rows, { name: 'geometric mean', ratio, ...bars }])
  await Promise.all([host.close(), extism.close()])
}

if ('Suspending' in WebAssembly) {
  await compare('callSync against Extism on the calling thread', 'sync', { floor: 4, target: 10 }, { target: 2 })
  await compare('call against Extism with a worker and a timeout', 'inline', { floor: 15, target: 40 })
  // Node 20 runs no TypeScript.
  const outfile = 'dist/calls.bench.js'
  buildSync({
    entryPoints: [import.meta.filename],
    outfile,
    bundle: true,
    packages: 'external',
    format: 'esm',
    platform: 'node',
  })
  execFileSync('.toolchains/node20/bin/node', ['--no-warnings', outfile], { stdio: 'inherit' })
  rmSync(outfile)
} else {
  await compare('call in a worker against Extism with a worker and a timeout', 'worker', { floor: 1.5, target: 2 })
}
