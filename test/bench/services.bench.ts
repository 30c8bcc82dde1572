// What a service costs a guest: against an echo call, against Extism with a timeout, and in memory.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createHost } from 'mortise'
import { measure, printTable, type Row } from './measure.ts'

const TIMES = 100
const VALUE = new Uint8Array(64).fill(7)
/** The largest body that comes in one value, beside its headers. */
const WHOLE = 2 ** 24 - 2 ** 17

/** The server has a process of its own, so that neither its time nor its memory is counted. */
function serve(): void {
  const server = createServer((request, response) => response.end(Buffer.alloc(Number(request.url.slice(1)))))
  server.listen(0, '127.0.0.1', () => console.log(`127.0.0.1:${server.address().port}`))
}

async function load(folder: string, placement?: string) {
  const host = await createHost({ dataDir: join(folder, 'data') })
  await host.load(folder, { grant: 'all', placement, env: { COLOUR: 'red' } })
  return host
}

/** Prints how far one large body raises the peak of a new process. */
async function weigh(folder: string, url: string, mode: string): Promise<void> {
  const host = await load(folder)
  // The HTTP parser is compiled again once it is warm, which takes memory of its own.
  for (let n = 0; n < 300; n++) await host.call('once.http.fetch', { url: `${url}/64` })
  await new Promise((resume) => setTimeout(resume, 500))
  const before = process.memoryUsage.rss()
  // The system's own record of the peak is exact, but of use only once it has moved.
  const earlier = process.resourceUsage().maxRSS * 1024
  let peak = before
  const call = async (id: string, input: unknown): Promise<number> => {
    const size = await host.call(id, input)
    peak = Math.max(peak, process.memoryUsage.rss())
    return size
  }
  let length = 0
  if (mode === 'whole') length = await call('size.http.fetch', { url: `${url}/${WHOLE}` })
  else {
    const { stream } = await host.call('once.http.fetch', { url: `${url}/${2 ** 24}`, stream: true })
    while (length < 2 ** 24) length += await call('size.http.read', { stream })
  }
  if (length < WHOLE) throw new Error('The body came back short.')
  const highest = process.resourceUsage().maxRSS * 1024
  console.log(((highest > earlier ? highest : peak) - before) / length)
  await host.close()
}

/** `once.ID` calls a service with its input, `many.ID` does so TIMES times, and `size.ID` gives the answer's size. */
async function writePlugin(folder: string, address: string): Promise<void> {
  const { guest } = await import('../support/guest.ts')
  const call =
    '(call $call (i32.add (local.get $name) (i32.const 5)) (i32.sub (local.get $name_length) (i32.const 5)) (input))'
  const starts = (word: string): string => `(call $named (local.get $name) (i32.const 4) (text "${word}"))`
  const binary = await guest(`(local $done i32)
    (if ${starts('once')} (then (return ${call})))
    (if ${starts('size')} (then
      (local.set $done (i32.load offset=12 ${call}))
      (i32.store8 (i32.const 0) (i32.const 0xce))
      ${[1, 2, 3, 4].map((at) => `(i32.store8 (i32.const ${at}) (i32.shr_u (local.get $done) (i32.const ${32 - at * 8})))`).join('')}
      (return (call $ok (i32.const 0) (i32.const 0) (i32.const 5)))))
    (loop $again
      (if (i32.load8_u ${call}) (then unreachable))
      (br_if $again (i32.lt_u (local.tee $done (i32.add (local.get $done) (i32.const 1))) (i32.const ${TIMES}))))
    (return (call $nil))`)
  const services = ['clock.now', 'env.get', 'kv.get', 'kv.set', 'fs.write', 'fs.read', 'http.fetch', 'http.read']
  const capabilities = ['once', 'many', 'size'].flatMap((word) => services.map((id) => `${word}.${id}`))
  const permissions = ['kv', 'data', 'env:COLOUR', `net:${address}`]
  const manifest = { name: 'bench', version: '1.0.0', entrypoint: 'plugin.wasm', capabilities, permissions }
  writeFileSync(join(folder, 'manifest.json'), JSON.stringify(manifest))
  writeFileSync(join(folder, 'plugin.wasm'), binary)
}

/** The same for Extism. Each export takes its key or its request as input, and gives the last answer. */
async function extism() {
  const { default: createPlugin } = await import('@extism/extism')
  const { parse } = await import('@bytecodealliance/jco-transpile/wasm-tools')
  const imports = {
    alloc: '(param i64) (result i64)',
    length: '(param i64) (result i64)',
    input_length: '(result i64)',
    input_load_u8: '(param i64) (result i32)',
    store_u8: '(param i64 i32)',
    output_set: '(param i64 i64)',
    var_get: '(param i64) (result i64)',
    var_set: '(param i64 i64)',
    http_request: '(param i64 i64) (result i64)',
  }
  const entry = (name: string, ask: string, times: number): string => `
    (func (export "${name}") (result i32) (local $answer i64) (local $done i32)
      (loop $again
        (local.set $answer ${ask})
        (br_if $again (i32.lt_u (local.tee $done (i32.add (local.get $done) (i32.const 1))) (i32.const ${times}))))
      (call $output_set (local.get $answer) (call $length (local.get $answer)))
      (i32.const 0))`
  const data = await parse(`(module
    ${Object.entries(imports)
      .map(([name, type]) => `(import "extism:host/env" "${name}" (func $${name} ${type}))`)
      .join('')}
    (memory (export "memory") 1)
    (func $input (result i64) (local $block i64) (local $at i64) (local $length i64)
      (local.set $block (call $alloc (local.tee $length (call $input_length))))
      (loop $each
        (call $store_u8 (i64.add (local.get $block) (local.get $at)) (call $input_load_u8 (local.get $at)))
        (br_if $each (i64.lt_u (local.tee $at (i64.add (local.get $at) (i64.const 1))) (local.get $length))))
      (local.get $block))
    (func (export "set") (result i32) (call $var_set (call $input) (call $alloc (i64.const ${VALUE.length}))) (i32.const 0))
    ${entry('get', '(call $var_get (call $input))', 1)}
    ${entry('getMany', '(call $var_get (call $input))', TIMES)}
    ${entry('fetch', '(call $http_request (call $input) (i64.const 0))', 1)})`)
  return createPlugin({ wasm: [{ data }] }, { runInWorker: true, timeoutMs: 25_000, allowedHosts: ['127.0.0.1'] })
}

async function againstEcho(folder: string): Promise<void> {
  const host = await load(folder)
  await host.load('test/plugins/echo')
  await host.call('once.kv.set', { key: 'k', value: VALUE })
  await host.call('once.fs.write', { path: 'data/a', data: VALUE })
  const inputs = { 'clock.now': null, 'env.get': { name: 'COLOUR' }, 'kv.get': { key: 'k' } }
  const onDisk = { 'fs.read': { path: 'data/a' }, 'kv.set': { key: 'k', value: VALUE } }
  const rows: Row[] = []
  for (const [id, input] of Object.entries({ ...inputs, ...onDisk })) {
    const { ours, peer } = await measure({
      ours: () => host.call(`many.${id}`, input),
      peer: () => host.call('echo.echo', { data: VALUE }),
    })
    const bar = id in inputs ? { name: id, target: 2 } : { name: `${id}, which goes to the disk` }
    rows.push({ ours: ours / TIMES, peer, kind: 'cost', ...bar })
  }
  printTable('One call from a guest to a service, against one echo call of 64 B', rows)
  await host.close()
}

async function againstExtism(folder: string, url: string): Promise<void> {
  const [host, other] = [await load(folder), await extism()]
  await other.call('set', 'k')
  const fetches = [64, 65_536].map((size) => {
    const request = { url: `${url}/${size}` }
    return [`http.fetch of ${size} B`, size, 'once.http.fetch', request, 'fetch', JSON.stringify(request)]
  })
  const rows: Row[] = []
  for (const [name, size, id, input, entry, text] of [
    ['a call with one kv.get', VALUE.length, 'once.kv.get', { key: 'k' }, 'get', 'k'],
    [`a call with ${TIMES} of them`, 0, 'many.kv.get', { key: 'k' }, 'getMany', 'k'],
    ...fetches,
  ]) {
    const [ours, peer] = [() => host.call(id, input), () => other.call(entry, text)]
    const answer = await ours()
    if (size && ((answer.body ?? answer).length !== size || (await peer()).bytes().length !== size)) {
      throw new Error(`The answer to ${name} is wrong.`)
    }
    rows.push({ name, ...(await measure({ ours, peer }, { warmUpMs: 700 })), floor: 1, target: 2 })
  }
  printTable("Against Extism's variables and HTTP, with a worker and a timeout", rows)
  await Promise.all([host.close(), other.close()])
}

async function main(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'mortise-'))
  const server = spawn(process.execPath, [import.meta.filename, 'serve'], { stdio: ['ignore', 'pipe', 'inherit'] })
  try {
    const address = String((await once(server.stdout, 'data'))[0]).trim()
    const url = `http://${address}`
    await writePlugin(folder, address)
    await againstEcho(folder)
    await againstExtism(folder, url)
    const copies = (mode: string): Row => {
      const ratio = Number(execFileSync(process.execPath, [import.meta.filename, 'weigh', folder, url, mode]))
      return { name: mode, ratio, kind: 'cost', target: 3 }
    }
    printTable(
      "Copies of a 16 MiB body at the process's peak, the guest's among them",
      ['whole', 'in pieces'].map(copies),
    )
  } finally {
    server.kill()
    rmSync(folder, { recursive: true })
  }
}

const [role, ...args] = process.argv.slice(2)
await ({ serve, weigh }[role] ?? main)(...args)
