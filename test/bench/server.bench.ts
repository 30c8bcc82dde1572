// HTTP against bare Hono, MCP against a tool written on the SDK, and ten times more calls than a plugin can take.
// Each server has a process of its own, and this one makes the load.
import assert from 'node:assert/strict'
import { fork } from 'node:child_process'
import { once } from 'node:events'
import { connect } from 'node:net'
import { setTimeout } from 'node:timers/promises'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { measure, median, printTable, type Row } from './measure.ts'

const SERVERS = 'test/bench/programs/servers.js'
const CONNECTIONS = 32
/** In calls, since that is what an engine counts before it optimises. MCP over HTTP is too slow for as many. */
const WARM_UP = { plain: 30_000, stdio: 15_000, HTTP: 1000 }
const bytes = (count) => ({ data: { $bytes: Buffer.alloc(count, 7).toString('base64') } })

async function start(name) {
  const child = fork(SERVERS, [name], { execArgv: ['--expose-gc'] })
  const [port] = await once(child, 'message')
  return { child, port }
}

/** Sends one request again and again, and gives each status. An HTTP client would be slower than the servers. */
function poster(port, capability, input) {
  const body = JSON.stringify(input)
  const headers = `Host: localhost\r\nAuthorization: Bearer token\r\nContent-Type: application/json`
  const request = Buffer.from(
    `POST /call/${capability} HTTP/1.1\r\n${headers}\r\nContent-Length: ${body.length}\r\n\r\n${body}`,
  )
  const idle = []
  const open = () => {
    const line = { socket: connect(port, '127.0.0.1').setNoDelay().setEncoding('latin1'), text: '', answered: null }
    line.socket.on('data', (piece) => {
      line.text += piece
      const headEnd = line.text.indexOf('\r\n\r\n')
      if (headEnd < 0 || line.text.length < headEnd + 4 + Number(/content-length: (\d+)/i.exec(line.text)[1])) return
      line.answered(Number(line.text.slice(9, 12)))
      line.text = ''
      idle.push(line)
    })
    line.socket.on('end', () => idle.splice(idle.indexOf(line), 1))
    return line
  }
  return () =>
    new Promise((resolve) => {
      const line = idle.pop() ?? open()
      line.answered = resolve
      line.socket.write(request)
    })
}

/** Keeps so many requests under way, until `count` have been answered. */
async function flood(post, count, atOnce) {
  let left = count
  const caller = async () => {
    while (left-- > 0) assert.equal(await post(), 200)
  }
  await Promise.all(Array.from({ length: atOnce }, caller))
}

/** By turns, since an engine that is left idle shrinks its heap. */
async function warmUp(contenders, times) {
  for (let count = 0; count < times; count++) for (const run of contenders) await run()
}

async function overHttp(ours): Promise<Row[]> {
  const peer = await start('hono')
  const rows = []
  for (const size of [64, 1024]) {
    const batch = ({ port }) => {
      const post = poster(port, 'echo.echo', bytes(size))
      return () => flood(post, 1000, CONNECTIONS)
    }
    const contenders = { ours: batch(ours), peer: batch(peer) }
    await warmUp(Object.values(contenders), WARM_UP.plain / 1000)
    const times = await measure(contenders, { rounds: 61 })
    rows.push({ name: `echo, ${size} B`, ours: times.ours / 1000, peer: times.peer / 1000, floor: 0.6, target: 0.8 })
  }
  return rows
}

async function overMcp(ours): Promise<Row[]> {
  const peer = await start('sdk-http')
  const stdio = (...args) => new StdioClientTransport({ command: process.execPath, args })
  const http = ({ port }) =>
    new StreamableHTTPClientTransport(new URL(`http://127.0.0.1:${port}/mcp`), {
      requestInit: { headers: { authorization: 'Bearer token' } },
    })
  const transports = {
    stdio: () => [stdio('dist/host/cli/main.js', 'mcp', 'test/plugins/echo'), stdio(SERVERS, 'sdk-stdio')],
    HTTP: () => [http(ours), http(peer)],
  }
  const rows = []
  for (const [transport, pair] of Object.entries(transports)) {
    for (const [handshake, mode] of Object.entries({ older: 'legacy', current: { pin: '2026-07-28' } })) {
      const input = bytes(64)
      const clients = []
      const calls = []
      for (const one of pair()) {
        const client = new Client({ name: 'bench', version: '1.0.0' }, { versionNegotiation: { mode } })
        await client.connect(one)
        await client.listTools()
        const call = () => client.callTool({ name: 'echo_echo', arguments: input })
        assert.deepEqual((await call()).structuredContent, input)
        clients.push(client)
        calls.push(call)
      }
      await warmUp(calls, WARM_UP[transport])
      // Short rounds, so that most see no interruption by the scheduler.
      const times = await measure({ ours: calls[0], peer: calls[1] }, { rounds: 501, roundMs: 2 })
      rows.push({ name: `${transport}, ${handshake} handshake`, ...times, kind: 'cost', floor: 1.3 })
      await Promise.all(clients.map((client) => client.close()))
    }
  }
  return rows
}

async function overload({ child, port }) {
  const post = poster(port, 'probe.spin', { iterations: 1e7 })
  const { batch } = await measure({ batch: () => flood(post, 20, 4) }, { rounds: 9 })
  const capacity = 20e6 / batch
  const waits = { 200: [], 429: [] }
  const memory = []
  const began = performance.now()
  let sent = 0
  for (let elapsed = 0; elapsed < 12_000; elapsed = performance.now() - began) {
    for (; sent < (10 * capacity * elapsed) / 1000; sent++) {
      const start = performance.now()
      post().then((status) => waits[status].push(performance.now() - start))
    }
    if (elapsed > 3000 * (memory.length + 1)) {
      child.send('memory')
      memory.push(once(child, 'message'))
    }
    await setTimeout(2)
  }
  const refused = waits[429].toSorted((a, b) => a - b)
  const sizes = async (key) => (await Promise.all(memory)).map(([usage]) => Math.round(usage[key] / 2 ** 20)).join(', ')
  console.log(`
Ten times a capacity of ${Math.round(capacity)} calls a second, for 12 s
  ${sent} sent, ${waits[200].length} answered so far, ${refused.length} overloaded
  overloaded after ${median(refused).toFixed(1)} ms (median), ${refused[Math.floor(0.99 * refused.length)].toFixed(1)} ms (99%)
  MiB at 3, 6 and 9 s: ${await sizes('heapUsed')} of heap, ${await sizes('rss')} resident`)
}

const ours = await start('mortise')
printTable(`A call over HTTP against a bare Hono echo, with ${CONNECTIONS} connections`, await overHttp(ours))
printTable('An MCP tool call against the same tool on the SDK', await overMcp(ours))
await overload(ours)
process.exit()
