// A remote call against a bare request of NATS's, two nodes against one, and the costs that limit a large cluster.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { connect } from '@nats-io/transport-node'
import { createHost } from 'mortise'
import { kill, startNats } from '../cluster/nats.ts'
import { measure, printTable } from './measure.ts'

const bare = (servers: string) => connect({ servers, noAsyncTraces: true })

const atOnce = (length: number, one: () => unknown) => (): Promise<unknown> => Promise.all(Array.from({ length }, one))

/** A node with one plugin, which answers bare requests too. So both kinds pass between the same two processes. */
async function runNode(servers: string, name: string, plugin: string): Promise<void> {
  const host = await createHost({ dataDir: join(process.cwd(), 'data'), cluster: { servers, name } })
  await host.load(plugin, { grant: 'all' })
  const nats = await bare(servers)
  nats.subscribe(`bare.${name}`, { queue: 'nodes', callback: (_, message) => void message.respond(message.data) })
  await nats.flush()
  console.log('ready')
}

async function run(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'mortise-bench-'))
  const undo: (() => unknown)[] = [() => rmSync(folder, { recursive: true })]
  const servers = async (count: number): Promise<string> => {
    const nats = await startNats({ count })
    undo.push(nats.stop)
    return nats.url
  }
  const node = async (...args: string[]): Promise<void> => {
    const argv = ['--no-warnings', import.meta.filename, ...args]
    const child = spawn(process.execPath, argv, { cwd: folder, stdio: ['ignore', 'pipe', 'inherit'] })
    undo.push(() => kill(child))
    await once(child.stdout, 'data', { signal: AbortSignal.timeout(60_000) })
  }
  const host = async (cluster: object) => {
    const made = await createHost({ dataDir: join(folder, 'data'), cluster })
    undo.push(() => made.close())
    return made
  }
  const plugins = join(import.meta.dirname, '../plugins')
  const manifest = { name: 'probe', version: '1.0.0', entrypoint: 'plugin.wasm', instances: 'pool' }
  const declares = { capabilities: ['probe.spin', 'probe.call'], permissions: ['kv'], listens: ['order.placed'] }
  writeFileSync(join(folder, 'manifest.json'), JSON.stringify({ ...manifest, ...declares }))
  copyFileSync(join(plugins, 'probe-rust/plugin.wasm'), join(folder, 'plugin.wasm'))

  try {
    const url = await servers(1)
    await node(url, 'echo', join(plugins, 'echo'))
    const [caller, nats] = [await host({ servers: url, name: 'echo', visitor: true }), await bare(url)]
    undo.push(() => nats.close())
    const rows = []
    for (const [size, width] of [
      [64, 1],
      [4096, 1],
      [64, 32],
    ]) {
      const data = new Uint8Array(size)
      const wide = (one: () => Promise<unknown>) => (width > 1 ? atOnce(width, one) : one)
      const times = await measure(
        {
          ours: wide(() => caller.call('echo.echo', { data })),
          peer: wide(() => nats.request('bare.echo', data, { timeout: 25_000 })),
        },
        { rounds: 31, warmUpMs: 2000 },
      )
      const name = `echo, ${size} B${width > 1 ? `, ${width} at once` : ''}`
      rows.push({ name, ...times, kind: 'cost', ...(width === 1 && { floor: 1.3 }) })
    }
    printTable('A remote call against a bare request and reply', rows)

    for (const name of ['one', 'two', 'two']) await node(url, name, folder)
    const spinning = async (name: string) => {
      const visitor = await host({ servers: url, name, visitor: true })
      const work = { left: 0 }
      const worker = async (): Promise<void> => {
        while (work.left-- > 0) await visitor.call('probe.spin', { iterations: 1e7 })
      }
      return (): Promise<unknown> => {
        work.left = 200
        return Promise.all(Array.from({ length: 32 }, worker))
      }
    }
    const scaled = await measure({ ours: await spinning('two'), peer: await spinning('one') }, { rounds: 7 })
    printTable('Two nodes against one', [{ name: '200 CPU-bound calls of a pool plugin', ...scaled, target: 1.7 }])

    const three = await servers(3)
    const [storing, hearing] = [await host({ servers: three }), await host({ servers: three })]
    await storing.load(folder, { grant: 'all', durable: true })
    const use = async (capability: string, input: unknown): Promise<void> => {
      const { fault } = await storing.call('probe.call', { capability, input })
      if (fault) throw new Error(fault.message)
    }
    const cross = (): Promise<void> =>
      new Promise((resolve) => {
        const off = hearing.on('tick.last', () => resolve(void off()))
        for (let left = 999; left >= 0; left--) storing.emit(left ? 'tick.one' : 'tick.last', left)
      })
    let keys = 0
    const costs = await measure({
      'kv.set, of the same size': () => use('kv.set', { key: 'k', value: 1 }),
      'kv.set, of a new key': () => use('kv.set', { key: `k${keys++}`, value: 1 }),
      'kv.get': () => use('kv.get', { key: 'k' }),
      '1,000 events, from one node to another': cross,
      '32 kv.set at once': atOnce(32, () => use('kv.set', { key: `same${keys++ % 32}`, value: 1 })),
      '32 durable events at once': atOnce(32, () => storing.emit('order.placed', 1)),
      'a durable event, until it is stored': () => storing.emit('order.placed', 1),
    })
    printTable(
      'JetStream on three servers',
      Object.entries(costs).map(([name, ours]) => ({ name, ours })),
    )
  } finally {
    for (const step of undo.reverse()) await step()
  }
}

const [servers, name, plugin] = process.argv.slice(2)
await (servers ? runNode(servers, name, plugin) : run())
