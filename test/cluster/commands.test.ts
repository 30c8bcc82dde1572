import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { expect, onTestFinished, test } from 'vitest'
import { chatApi } from '../agent/api.ts'
import { mortise } from '../cli/mortise.ts'
import { launchBrowser } from '../support/browser.ts'
import { probeFolder, ROOT, tempFolder } from '../support/host.ts'
import { ownNats, projectFolder, serveNode, TOKEN } from './nodes.ts'

/** Two servers of one project. `run` runs a command against them, by default from a folder with no project. */
async function served() {
  const { url } = await ownNats()
  const project = projectFolder({ plugins: [probeFolder('app')] })
  const nodes = [await serveNode(project, url), await serveNode(project, url)]
  const env = { XDG_DATA_HOME: tempFolder() }
  const run = (args, cwd = tempFolder()) => mortise([...args, '--nats', url], { cwd, env })
  return { url, project, nodes, run, env }
}

test('call, mcp and list reach the nodes of serve, with the project or without', async () => {
  const { url, project, nodes, run, env } = await served()
  expect(await run(['call', 'app', 'app.count'])).toEqual({ status: 0, stdout: '1\n', stderr: '' })
  expect(await run(['call', 'app', 'app.count'], project)).toEqual({ status: 0, stdout: '2\n', stderr: '' })
  expect((await run(['call', 'app', 'app.count', '--config', 'a=1'], project)).status).toBe(2)
  const stranger = await run(['call', probeFolder('app', { instances: 'pool' }), 'app.count'])
  expect(stranger.stderr).toContain('The cluster has a plugin named app')

  const client = new Client({ name: 'test', version: '1.0.0' })
  const args = [`${ROOT}dist/host/cli/main.js`, 'mcp', 'app', '--nats', url]
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: tempFolder(), env }))
  onTestFinished(() => client.close())
  const { name } = (await client.listTools()).tools.find(({ name }) => name.endsWith('count'))
  expect((await client.callTool({ name, arguments: {} })).content[0].text).toBe('3')

  const listed = JSON.parse((await run(['list', '--json'])).stdout)
  expect(listed.nodes.map(({ plugins }) => plugins[0].state)).toEqual(['started', 'standby'])
  expect((await run(['list'], project)).stdout).toMatch(
    new RegExp(
      `^app .*\\nnode \\S+:${nodes[0].child.pid} .*\\n  app  1.0.0  started\\nnode .*\\n  app  1.0.0  standby\\n$`,
    ),
  )
  expect((await run(['call', 'app', 'app.spin', '{}', '--fuel', '1e6', '--json'])).stdout).toContain('"value":1000000')

  // A node that is stopped hands over at once, long before its lease would run out.
  nodes[0].child.kill('SIGTERM')
  expect(await once(nodes[0].child, 'exit')).toEqual([0, null])
  expect((await run(['call', 'app', 'app.count', '--timeout', '5s'])).stdout).toBe('1\n')

  nodes[1].child.kill('SIGTERM')
  await once(nodes[1].child, 'exit')
  writeFileSync(join(project, 'mortise.yaml'), 'plugins: []')
  expect((await (await serveNode(project, url)).send('GET', '/plugins')).body).toEqual([])
})

test("the agent uses another node's plugin, but not unasked, since it cannot see what that does", async () => {
  const { project, run } = await served()
  const resultIn = async (mode, cwd?) => {
    const api = await chatApi([{ calls: [['app_count']] }, { text: 'Done.' }])
    const flags = ['--base-url', api.url, '--plugin', 'app', '--mode', mode, ...(cwd ? ['--trust'] : [])]
    expect(await run(['agent', ...flags, 'Count'], cwd)).toMatchObject({ status: 0 })
    return api.requests[1].messages.at(-1).content
  }
  for (const cwd of [undefined, project]) expect(await resultIn('read-only', cwd)).toContain('denied')
  expect(await resultIn('full')).toBe('1')
})

test('the console shows the nodes', async () => {
  const [{ nodes }, browser] = await Promise.all([served(), launchBrowser()])
  onTestFinished(() => browser.close())
  const page = await browser.newPage()
  await page.goto(`${nodes[1].address}/console/#token=${TOKEN}`)
  const [first, second] = nodes.map(({ child }) => child.pid)
  const shown = new RegExp(`app\\s+standby.*Nodes.*:${first}\\s.*app.*:${second} \\(this one\\).*app`, 's')
  await expect.poll(() => page.innerText('main'), { timeout: 20_000 }).toMatch(shown)
})
