import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { ROOT, tempFolder } from '../support/host.ts'
import { connected, overHttp, overStdio } from './mcp-client.ts'

/** The command of a copy of the package that can reach its `dependencies`, and none of the tools that built it. */
function installed() {
  const folder = tempFolder()
  for (const name of ['dist', 'package.json']) cpSync(join(ROOT, name), join(folder, name), { recursive: true })
  const { bin, dependencies } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
  for (const name of Object.keys(dependencies)) {
    const link = join(folder, 'node_modules', name)
    mkdirSync(dirname(link), { recursive: true })
    symlinkSync(join(ROOT, 'node_modules', name), link)
  }
  return join(folder, bin.mortise)
}

test('an installation serves MCP on both transports, and the console', async () => {
  const command = installed()
  const args = (name) => [command, name, `${ROOT}plugins/markdown`, '--data-dir', tempFolder()]
  const server = spawn(process.execPath, [...args('serve'), '--port', '0'], {
    env: { ...process.env, MORTISE_TOKEN: 'a' },
  })
  onTestFinished(() => server.kill('SIGKILL'))
  const url = String((await once(server.stdout, 'data'))[0]).trim()
  for (const transport of [overHttp({ url, token: 'a' }), overStdio([], { args: args('mcp') })]) {
    const { call } = await connected(transport)
    expect((await call('markdown_render', { text: '# Hi' })).content[0].text).toBe('<h1>Hi</h1>\n')
  }
  expect(await (await fetch(url)).text()).toContain('main.js')
  expect((await fetch(`${url}/console/main.js`)).status).toBe(200)
})
