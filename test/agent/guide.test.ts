import { execFile } from 'node:child_process'
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join, relative } from 'node:path'
import { promisify } from 'node:util'
import { CONTRACTS } from 'mortise/agent'
import { expect, test } from 'vitest'
import { readProject } from '../../host/project/reader.ts'
import { mortise, ROOT } from '../cli/mortise.ts'
import { testHost } from '../support/host.ts'
import { chatApi } from './api.ts'
import { DONE, folderWith, testAgent } from './setup.ts'

const example = (page, language) =>
  readFileSync(join(ROOT, 'docs', page), 'utf8')
    .split(`\`\`\`${language}\n`)[1]
    .split('```')[0]

test("the guide's program runs", async () => {
  const api = await chatApi([
    { calls: ['README.md', 'run.sh'].map((path) => ['files_write', { path, content: 'Hi' }]) },
    DONE,
  ])
  const cwd = folderWith({ 'main.mjs': example('agent.md', 'ts').replace('http://localhost:8080/v1', api.url) })
  mkdirSync(join(cwd, 'node_modules'))
  symlinkSync(ROOT, join(cwd, 'node_modules/mortise'))
  const { stdout } = await promisify(execFile)(process.execPath, ['main.mjs'], { cwd })
  expect(stdout).toMatch(/^Done.\n1 setup\n1 user\n.*2 end\n$/s)
  expect(api.requests[1].messages.slice(-2)).toMatchObject([
    { content: 'Wrote README.md.' },
    { content: expect.stringContaining('declined') },
  ])
})

test("the guide's project gives the model those tools and settings", async () => {
  const api = await chatApi([DONE])
  const cwd = folderWith({ 'mortise.yaml': example('agent.md', 'yaml') })
  symlinkSync(join(ROOT, 'plugins'), join(cwd, 'plugins'))
  await mortise(['agent', '--project', '.', '--base-url', api.url, 'Hi'], { cwd })
  const [{ tools, ...request }] = api.requests
  expect(request).toMatchObject({ model: 'deepseek-v4-pro', temperature: 0 })
  expect([...new Set(tools.map((tool) => tool.function.name.split('_')[0]))]).toEqual([
    'calculator',
    'files',
    'session',
    'web',
  ])
  expect(readProject(example('agent-plugins.md', 'yaml'), 'mortise.yaml').agent).toMatchObject({ loop: 'planner' })
})

test('the package holds each plugin that the agent adds, with its binary', async () => {
  const { host } = await testAgent([], { grant: ['net:api.example.com'] })
  const folders = [...host.kernel.plugins].flatMap(({ release }) => release.package.path ?? [])
  const wanted = folders.flatMap((path) =>
    ['manifest.yaml', 'plugin.wasm'].map((file) => relative(ROOT, join(path, file))),
  )
  // Without its scripts, since some versions of npm run `prepare` whatever they are told, and that rebuilds dist.
  const packaged = { ...JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')), scripts: {} }
  const cwd = folderWith({
    'package.json': JSON.stringify(packaged),
    '.gitignore': readFileSync(join(ROOT, '.gitignore')),
    ...Object.fromEntries(wanted.map((file) => [file, ''])),
  })
  const { stdout } = await promisify(execFile)('npm', ['pack', '--dry-run', '--json'], { cwd })
  expect(folders).toHaveLength(6)
  expect(stdout.match(/(?<="path": ")[^"]+/g)).toEqual(expect.arrayContaining(wanted))
})

test.each([
  ['mode: yolo', /agent.mode: Expected one of read-only/],
  ['grant: ["fs:write:workspace"]', /Only net:HOST/],
  ['chat: { baseURL: x }', /Did you mean baseUrl/],
  ['maxSteps: 0', /Write 1 or more/],
  ['tools: [a b]', /Write an id or a pattern/],
])('agent: { %s } is refused', (line, message) => {
  expect(() => readProject(`agent: { ${line} }`, 'mortise.yaml')).toThrow(message)
})

test.each(['loop', 'memory'])('the manifest of %s has the fields of its contracts', async (name) => {
  const { manifest } = await (await testHost()).inspect(join(ROOT, 'plugins', name))
  const fieldsOf = ({ input }) => [input.required, Object.keys(input.properties)]
  expect(manifest.capabilities.map(fieldsOf)).toEqual(manifest.capabilities.map(({ id }) => fieldsOf(CONTRACTS[id])))
})
