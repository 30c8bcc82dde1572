import { readFileSync, writeFileSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { readProject } from '../../host/project/reader.ts'
import { mortise } from '../cli/mortise.ts'
import { probeFolder, ROOT, tempFolder } from '../support/host.ts'
import { connected, overStdio } from './mcp-client.ts'
import { serving } from './serving.ts'

const tools = (...args) => ({
  name: 'tools',
  command: process.execPath,
  args: [`${ROOT}test/server/programs/tools.mjs`, ...args],
})

function project(fields) {
  const cwd = tempFolder()
  writeFileSync(`${cwd}/mortise.yaml`, JSON.stringify(fields))
  return cwd
}

test.each([
  ['legacy', 'current'],
  ['modern', 'older'],
])('the tools of a %s server are capabilities, for a client with the %s handshake', async (revision, handshake) => {
  const path = probeFolder('shop', { uses: ['tools.*'] })
  const cwd = project({
    mcp: [
      { ...tools(revision), env: { GIVEN: `a\${KEY}` } },
      { name: 'broken', command: './missing' },
    ],
    plugins: [{ path, grant: ['use:tools.add'] }],
  })
  const { client, call, changes } = await connected(overStdio([], { cwd, env: { KEY: 'b', HIDDEN: 'c' } }), handshake)
  const said = async (name, input) => (await call(name, input)).content[0].text
  expect((await client.listTools()).tools.find(({ name }) => name === 'tools_add')).toMatchObject({
    annotations: { readOnlyHint: false },
    _meta: { 'mortise/sandboxed': false },
  })
  const through = async (capability, input) => (await call('shop_call', { capability, input })).structuredContent
  expect(await through('tools.add', { a: 1, b: 2 })).toEqual({ ok: true, value: { sum: 3 } })
  expect((await through('tools.add', { a: 1 })).fault.code).toBe('invalid-input')
  expect((await through('tools.env', {})).fault.code).toBe('denied')
  expect(await said('tools_env')).toBe('ab undefined')
  expect(await said('tools_say_it', { word: 'hi' })).toBe('hi')
  expect(await said('tools_fail')).toMatch(/^failed: It broke/)
  expect(await said('tools_exit')).toMatch(/^failed: /)
  expect(await said('tools_grow')).toBe('done')
  await vi.waitFor(() => expect(changes.at(-1)).toContain('tools_grown'), 10_000)
  expect(await said('tools_grown')).toBe('new')
})

test('mortise call starts only the servers that it needs, and records their calls', async () => {
  const cwd = project({ mcp: [tools(), { name: 'broken', command: './missing' }] })
  const { stdout, stderr } = await mortise(['call', 'tools', 'tools.add', '{"a":1,"b":2}', '--record', 'a.jsonl'], {
    cwd,
  })
  expect(JSON.parse(stdout)).toEqual({ sum: 3 })
  expect(stderr).toContain('[tools] info: ready \\u001b[2J')
  expect(stderr).not.toContain('broken')
  expect(readFileSync(`${cwd}/a.jsonl`, 'utf8')).toMatch(/"capability":"tools\/tools.add".*"sum":3/)
  expect((await mortise(['call', 'broken', 'broken.x'], { cwd })).stderr).toContain('Check its command')
})

test('a server is reached at its URL, with its headers', async () => {
  const { host, server } = await serving()
  await host.load(`${ROOT}plugins/markdown`)
  const cwd = project({
    mcp: [{ name: 'far', url: `${server.url}/mcp`, headers: { Authorization: `Bearer \${KEY}` } }],
  })
  const call = (env) => mortise(['call', 'far', 'far.markdown_render', '{"text":"# Hi"}'], { cwd, env })
  expect(await call({ KEY: server.token })).toMatchObject({ status: 0, stdout: '<h1>Hi</h1>\n' })
  expect((await call({})).stderr).toContain('far needs KEY')
})

test.each([
  ['{ name: a }', 'either the command'],
  ['{ name: a, command: b, url: "http://c" }', 'either the command'],
  ['{ name: a, url: "file:///c" }', 'http or https'],
  ['{ name: a, url: "http://c", env: { A: b } }', 'go with a command'],
  ['{ name: kv, command: b }', 'reserves that name'],
  ['{ name: a, command: b }, { name: a, command: c }', 'listed twice'],
])('mcp: [%s] is refused', (entries, words) => {
  expect(() => readProject(`mcp: [${entries}]`, 'mortise.yaml')).toThrow(words)
})
