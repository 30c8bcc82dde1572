// The same call into each language, against a bare, unmetered JSON string call into QuickJS.
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { WASIShim } from '@bytecodealliance/preview2-shim/instantiation'
import { componentize } from 'componentize-qjs'
import { createHost } from 'mortise'
import { transpile } from '../sandbox/component/jco.ts'
import { measure, printTable, type Row } from './measure.ts'

interface Plain {
  guest: { invoke(capability: string, input: { tag: 'json'; val: string }): { val: string } }
}

const LANGUAGES = { ts: 'TypeScript', go: 'Go', rust: 'Rust' }
const SIZES = { '64 B': 64, '1 KB': 1024, '64 KB': 65_536, '4 MB': 4 * 2 ** 20 }
const ROUNDS = { rounds: 7, roundMs: 25, warmUpMs: 300 }

const BARE = `export const guest = {
  lifecycle() {},
  onEvent() {},
  invoke: (_, { val }) => ({ tag: 'json', val: JSON.stringify(JSON.parse(val)) }),
}`

/** An object of about that many bytes as JSON: records of 64 bytes each. */
function objectOf(bytes: number): object {
  const item = (id: number): object => ({ id, name: `item number ${id}`.padEnd(20, '.'), price: id + 0.5, ok: true })
  return { items: Array.from({ length: bytes / 64 }, (_, index) => item(index % 1000)) }
}

/** Gives a function that makes an instance through jco's glue, and returns its echo. */
async function plainJco(component: Uint8Array): Promise<() => (input: unknown) => unknown> {
  const instantiate = await transpile(component)
  const unused = new Proxy({}, { get: () => () => {} })
  const wasi = new WASIShim({ sandbox: { preopens: {}, env: {}, args: [], enableNetwork: false } }).getImportObject()
  const imports = { ...wasi, 'mortise:plugin/registry': unused, 'mortise:plugin/bus': unused }
  return () => {
    const { guest } = instantiate<Plain>(imports)
    return (input) => guest.invoke('probe.echo', { tag: 'json', val: JSON.stringify(input) }).val
  }
}

const root = mkdtempSync(join(tmpdir(), 'mortise-'))
const host = await createHost({ dataDir: root })
const binaryOf = (language: string): string => `test/plugins/probe-${language}/plugin.wasm`

function load(language: string, instances: string): ReturnType<typeof host.load> {
  const folder = mkdtempSync(join(root, language))
  const manifest = {
    name: 'probe',
    version: '0.1.0',
    entrypoint: 'plugin.wasm',
    capabilities: ['probe.echo'],
    instances,
  }
  writeFileSync(join(folder, 'manifest.json'), JSON.stringify(manifest))
  copyFileSync(binaryOf(language), join(folder, 'plugin.wasm'))
  // 65,536 records do not fit in the default memory once an interpreter has made objects of them.
  return host.load(folder, { as: `${language}-${instances}`, limits: { memory: '256MiB' } })
}

try {
  const engine = await componentize({ witPath: 'wit/plugin.wit', jsSource: BARE, sync: true, stubWasi: true })
  const bare = (await plainJco(engine.component))()
  const plugins = await Promise.all(Object.keys(LANGUAGES).map((language) => load(language, 'single')))
  const calls: Row[] = []
  for (const [size, bytes] of Object.entries(SIZES)) {
    const input = objectOf(bytes)
    const ours = Object.values(LANGUAGES).map((name, index) => [name, () => plugins[index].call('probe.echo', input)])
    const contenders = { peer: () => JSON.parse(bare(input) as string), ...Object.fromEntries(ours) }
    const { peer, ...times } = await measure(contenders, { ...ROUNDS, rounds: bytes > 2 ** 20 ? 3 : ROUNDS.rounds })
    for (const [name, time] of Object.entries(times)) {
      const bars = name === LANGUAGES.ts && size === '1 KB' ? { floor: 2.5, target: 1.5 } : {}
      calls.push({ name: `${size}, ${name}`, ours: time, peer, kind: 'cost', ...bars })
    }
  }
  printTable('An object decoded and encoded again, against a bare JSON call into QuickJS', calls)

  const fresh: Row[] = []
  for (const [language, name] of Object.entries(LANGUAGES)) {
    const plugin = await load(language, 'per-call')
    const instantiate = await plainJco(readFileSync(binaryOf(language)))
    const times = await measure({ ours: () => plugin.call('probe.echo', 1), peer: () => instantiate()(1) }, ROUNDS)
    fresh.push({ name, ...times, kind: 'cost', floor: 0.5 })
  }
  printTable('A per-call call, against a new instance through jco and its first call', fresh)
} finally {
  await host.close()
  rmSync(root, { recursive: true })
}
