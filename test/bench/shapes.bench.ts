// Values that nothing was tuned to, echoed through each language, placement and interface.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { createHost } from 'mortise'
import { serve } from 'mortise/server'
import { measure, printTable, type Row } from './measure.ts'

const MORTISE = 'dist/host/cli/main.js'
const probe = (language: string): string => `test/plugins/probe-${language}`
const times = <T>(length: number, make: (index: number) => T): T[] => Array.from({ length }, (_, index) => make(index))
const nest = (depth: number): unknown => (depth ? { depth, inner: nest(depth - 1) } : null)

/** Each is some 100 to 300 KB as JSON at a scale of 1. */
const SHAPES: Record<string, (scale: number) => unknown> = {
  'objects 100 deep': (scale) => times(50 * scale, () => nest(100)),
  numbers: (scale) => times(20_000 * scale, (index) => (index % 2 ? index : index / 7)),
  'Chinese text': (scale) => '榫卯结构不用一根钉子，却能屹立千年。'.repeat(4000 * scale),
  bytes: (scale) => new Uint8Array(300_000 * scale).map((_, index) => index * 31),
}

const asJson = ({ value }) => ({
  value: value instanceof Uint8Array ? { $bytes: Buffer.from(value).toString('base64') } : value,
})

const folder = mkdtempSync(join(tmpdir(), 'mortise-'))
const limits = { memory: '256MiB' }
const host = await createHost({ dataDir: folder, limits })
const recorded = await createHost({ dataDir: folder, limits, record: join(folder, 'run.jsonl') })
const server = await serve(host, { port: 0 })
const mcp = new Client({ name: 'bench', version: '1.0.0' })
const args = [MORTISE, 'mcp', probe('rust'), '--memory', limits.memory]
await mcp.connect(new StdioClientTransport({ command: process.execPath, args, maxBufferSize: 2 ** 26 }))

async function library(from, language, options) {
  const plugin = await from.load(probe(language), options)
  return (input) => () => plugin.call('probe.echo', input)
}

function http(input) {
  const headers = { authorization: `Bearer ${server.token}`, 'content-type': 'application/json' }
  const post = () =>
    fetch(`${server.url}/call/probe.echo`, { method: 'POST', headers, body: JSON.stringify(asJson(input)) })
  return async () => (await (await post()).json()).value
}

function command(input) {
  const file = join(folder, `${performance.now()}.json`)
  writeFileSync(file, JSON.stringify(asJson(input)))
  const words = [MORTISE, 'call', probe('rust'), 'probe.echo', `@${file}`, '--memory', limits.memory]
  return () => JSON.parse(execFileSync(process.execPath, words, { maxBuffer: 2 ** 28, encoding: 'utf8' }))
}

/** Each makes, for an input, the function that echoes it. */
const WAYS = {
  'Rust, inline': await library(host, 'rust', {}),
  'Rust, sync': await library(host, 'rust', { as: 'sync', placement: 'sync' }),
  'Rust, worker': await library(host, 'rust', { as: 'worker', placement: 'worker' }),
  'Rust, recorded': await library(recorded, 'rust', {}),
  Go: await library(host, 'go', { as: 'go' }),
  TypeScript: await library(host, 'ts', { as: 'ts' }),
  'Rust, over HTTP': http,
  'Rust, over MCP': (input) => async () =>
    (await mcp.callTool({ name: 'probe_echo', arguments: asJson(input) })).structuredContent,
  'Rust, by the command': command,
}

try {
  for (const [shape, make] of Object.entries(SHAPES)) {
    const [usual, large] = [{ value: make(1) }, { value: make(10) }]
    const costs: Row[] = []
    const growth: Row[] = []
    for (const [name, way] of Object.entries(WAYS)) {
      assert.equal(JSON.stringify(asJson(await way(usual)())), JSON.stringify(asJson(usual)), name)
      const peer = () => JSON.parse(JSON.stringify(asJson(large)))
      const took = await measure({ usual: way(usual), large: way(large), peer }, { rounds: 3, warmUpMs: 100 })
      costs.push({ name, ours: took.large, peer: took.peer, kind: 'cost' })
      growth.push({ name, ours: took.large, peer: took.usual, kind: 'cost' })
    }
    printTable(`An echo of ${shape}, against JSON.stringify and JSON.parse of the same`, costs)
    printTable('The same, against a tenth of the size', growth)
  }
} finally {
  await Promise.all([mcp.close(), server.close()])
  await Promise.all([host.close(), recorded.close()])
  rmSync(folder, { recursive: true })
}
