import { spawn } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { mortise } from '../cli/mortise.ts'
import { probeFolder, ROOT, tempFolder } from '../support/host.ts'
import { connected, HANDSHAKES, overHttp, overStdio } from './mcp-client.ts'
import { CALL_TOKEN, gate, serving } from './serving.ts'

const TRANSPORTS = {
  stdio: (paths) => overStdio(paths),
  async http(paths) {
    const { host, server } = await serving()
    for (const path of paths) await host.load(path)
    return overHttp(server)
  },
}

describe.each(Object.keys(HANDSHAKES))('with the %s handshake', (handshake) => {
  test.each(Object.keys(TRANSPORTS))('tools are listed, called and cancelled over %s', async (transport) => {
    const paths = [
      `${ROOT}plugins/markdown`,
      `${ROOT}test/plugins/echo`,
      probeFolder('shop', { instances: 'per-call', limits: { concurrency: 1 } }),
    ]
    const { client, call } = await connected(await TRANSPORTS[transport](paths), handshake)
    const errors = []
    client.onerror = (error) => errors.push(error.message)
    const { tools } = await client.listTools()
    expect(tools.find(({ name }) => name === 'markdown_render').inputSchema.required).toEqual(['text'])
    expect((await call('markdown_render', { text: '# Hi' })).content).toEqual([{ type: 'text', text: '<h1>Hi</h1>\n' }])
    const bytes = { data: { $bytes: 'AQI=' } }
    expect((await call('echo_echo', bytes)).structuredContent).toEqual(bytes)
    const wrong = await call('markdown_render', { text: 1 })
    expect(wrong).toMatchObject({
      isError: true,
      content: [{ text: expect.stringMatching(/^invalid-input: .*\/text/s) }],
    })
    await expect(call('clock_now')).rejects.toMatchObject({ code: -32602 })
    await call('shop_call', { capability: 'log.write', input: { message: 'not for stdout' } })
    expect(errors).toEqual([])

    const leave = new AbortController()
    const calls = [
      { capability: 'call.progress', input: 'begun' },
      { capability: 'timer.sleep', input: { ms: 20_000 } },
    ]
    const reports = []
    const onprogress = (report) => reports.push(report) && leave.abort()
    await expect(call('shop_parallel', { calls }, { signal: leave.signal, onprogress })).rejects.toThrow()
    expect(reports).toEqual([{ progress: 1, message: 'begun' }])
    // Its one instance is free again only if the sleep was cut short.
    expect((await call('shop_echo', { a: 1 }, { timeout: 10_000 })).structuredContent).toEqual({ a: 1 })
  })

  test('a client hears of a changed list, and its last call is answered as the server closes', async () => {
    const { host, server } = await serving()
    const { call, changes } = await connected(overHttp({ ...server, token: CALL_TOKEN }), handshake)
    const { signals, open } = await gate(host)
    // The older client opens its stream for notices in the background.
    await vi.waitFor(
      async () => {
        await host.plugin('gate').stop()
        await vi.waitFor(() => expect(changes.at(-1)).toEqual([]), 500).finally(() => host.plugin('gate').start())
        await vi.waitFor(() => expect(changes.at(-1)).toEqual(['gate_wait']), 500)
      },
      { timeout: 20_000, interval: 200 },
    )
    const last = call('gate_wait')
    await vi.waitFor(() => expect(signals).toHaveLength(1), 10_000)
    const closed = server.close(120_000)
    open('done')
    expect((await last).content[0].text).toBe('done')
    await closed
  })
})

test('a tool is read-only only where its grants prove it', async () => {
  const { host, server } = await serving({ host: { mounts: { docs: tempFolder() } } })
  const cases = [
    [{}, [], true],
    [{ permissions: ['fs:read:docs'] }, 'all', true],
    [{ permissions: ['fs:write:docs'] }, [], true],
    [{ permissions: ['fs:write:docs'] }, 'all', false],
    [{ permissions: ['net:example.com'] }, 'all', false],
    [{ permissions: ['kv'] }, [], false],
    [{ uses: ['notes.add'] }, 'all', false],
    [{ emits: ['shop.sold'] }, [], false],
    [{ capabilities: ['shop.echo'] }, [], false],
  ]
  for (const [index, [manifest, grant]] of cases.entries()) {
    const capabilities = [{ id: 'shop.echo', effects: 'none' }]
    await host.load(probeFolder('shop', { capabilities, ...manifest }), { as: `shop${index}`, grant, lazy: true })
  }
  const { tools } = await (await connected(overHttp(server))).client.listTools()
  expect(tools.map(({ annotations }) => annotations.readOnlyHint)).toEqual(cases.map(([, , proven]) => proven))
})

test('names suit every client, and any schema makes a tool', async () => {
  const { host, server } = await serving()
  const list = { $defs: { n: { type: 'integer' } }, type: 'array', items: { $ref: '#/$defs/n' } }
  const output = {
    type: 'object',
    properties: { n: { type: 'integer' }, at: { type: 'string', format: 'date-time' }, any: true },
  }
  const capabilities = [{ id: '7.a_b.echo', input: list }, { id: '7.a.b.echo', output }, `7.${'long'.repeat(30)}.echo`]
  await host.load(probeFolder('7', { capabilities }))
  const { client, call } = await connected(overHttp(server))
  const { tools } = await client.listTools()
  for (const { name } of tools) expect(name).toMatch(/^[A-Za-z_][\w-]{0,47}$/)
  const [ofObject, ofList] = tools
  expect(ofList.inputSchema.properties.input.items.$ref).toBe('#/properties/input/$defs/n')
  expect((await call(ofList.name, { input: [1] })).content[0].text).toBe('[1]')
  const tagged = { n: { $int: '9007199254740993' }, at: { $date: '2030-01-01T00:00:00.000Z' } }
  expect((await call(ofObject.name, tagged)).structuredContent).toEqual(tagged)
})

test('the printed entry works from any folder, and ignores a project that lies there', async () => {
  const plugin = probeFolder('shop', { permissions: ['env:HOME'] })
  const flags = ['--grant', 'all', '--timeout', '5s', '--memory', '32MiB', '--fuel', 'none', '--config', 'a=1']
  const { stdout } = await mortise(['mcp', '.', ...flags, '--print-config'], { cwd: plugin })
  const entry = JSON.parse(stdout).mcpServers.mortise
  expect(entry.args.join(' ')).toContain('--grant env:HOME')
  const cwd = tempFolder()
  writeFileSync(`${cwd}/mortise.yaml`, 'not: a project')
  const { call } = await connected(new StdioClientTransport({ ...entry, cwd }))
  expect((await call('shop_config')).structuredContent).toEqual({ a: 1 })
})

test('a line that is no message, or too long, costs only itself', async () => {
  const args = [`${ROOT}dist/host/cli/main.js`, 'mcp', `${ROOT}plugins/markdown`, '--data-dir', tempFolder()]
  const child = spawn(process.execPath, args, { stdio: ['pipe', 'pipe', 'ignore'] })
  onTestFinished(() => child.kill('SIGKILL'))
  const answers = []
  createInterface(child.stdout).on('line', (line) => answers.push(JSON.parse(line)))
  const text = 'é'.repeat(100_000)
  const call = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'markdown_render', arguments: { text } } }
  const wrong = [{ params: undefined }, { params: { name: 'markdown_render', arguments: [] } }, { method: 'tools/cal' }]
  const requests = [...wrong.map((change, at) => ({ ...call, ...change, id: 2 + at })), call].map((one) =>
    JSON.stringify(one),
  )
  const junk = ['{', '', 'null', '[]', '7', '{"jsonrpc":"2.0","id":{},"method":1}']
  const ping = '{"jsonrpc":"2.0","id":0,"method":"ping"}'
  child.stdin.write([...junk, ping, ...junk, 'x'.repeat(25 * 2 ** 20), ...requests, ''].join('\r\n'))
  await vi.waitFor(() => expect(answers.at(-1)?.id).toBe(1), 20_000)
  expect(answers.flatMap(({ error }) => error?.code ?? []).sort()).toEqual([
    -32600, -32601, -32602, -32602, -32700, -32700,
  ])
  expect(answers.at(-1).result.content[0].text).toBe(`<p>${text}</p>\n`)
})

test('it says which grants a plugin lacks', async () => {
  const plugin = probeFolder('shop', { permissions: ['kv', 'env:A', 'env:B'] })
  const { stderr } = await mortise(['mcp', plugin, '--grant', 'env:A', '--print-config'])
  expect(stderr).toBe('warning: shop asks for env:B, which it has not been granted.\n')
})

test('it ends with its input, and says so if it has nothing to serve', async () => {
  expect(await mortise(['mcp', 'plugins/markdown'])).toEqual({ status: 0, stdout: '', stderr: '' })
  expect(await mortise(['mcp'])).toMatchObject({ status: 2, stderr: expect.stringContaining('nothing to serve') })
})
