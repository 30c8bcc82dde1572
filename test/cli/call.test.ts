import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { folderWith } from '../project/folder.ts'
import { mortise, probe, ROOT, start } from './mortise.ts'

const PROBE = `${ROOT}test/plugins/probe-rust`
const callProbe = (...args) => mortise(['call', PROBE, ...args])

test("the manual's example prints what it shows", async () => {
  const [, plugin, id, input, stdout] = readFileSync(`${ROOT}docs/cli.md`, 'utf8').match(
    /\$ mortise call (\S+) (\S+) '(.*)'\n([^`]*)```/,
  )
  expect(await mortise(['call', plugin, id, input])).toEqual({ status: 0, stdout, stderr: '' })
})

test('--json prints the outcome on one line, with tags', async () => {
  const value = { data: { $bytes: 'AQI=' }, id: { $int: '9007199254740993' }, text: '榫卯' }
  const { status, stdout } = await callProbe('probe.echo', JSON.stringify(value), '--json')
  expect([status, stdout.split('\n').length]).toEqual([0, 2])
  expect(JSON.parse(stdout)).toMatchObject({ ok: true, value, usage: { fuel: expect.toSatisfy((fuel) => fuel > 0) } })
})

test.each([
  ['a file', ['@input.json'], '[\n  1\n]\n'],
  ['standard input', ['-'], '[\n  1\n]\n'],
  ['a negative number', ['-5'], '-5\n'],
  ['nothing', [], 'null\n'],
])('the input can be %s', async (_, args, stdout) => {
  const stdin = '\ufeff[\r\n1\r\n]\r\n'
  const cwd = folderWith({ 'input.json': stdin })
  expect(await mortise(['call', PROBE, 'probe.echo', ...args], { cwd, stdin })).toEqual({
    status: 0,
    stdout,
    stderr: '',
  })
})

test.each([
  ['out-of-fuel', ['probe.spin', '{}', '--fuel', '1e6'], 'Raise it with --fuel'],
  ['out-of-memory', ['probe.hog', '{"bytes": 9000000}', '--memory', '4mib'], '4 MiB'],
  ['timeout', ['probe.spin', '{}', '--timeout', '500ms', '--fuel', 'none', '--placement', 'worker'], '500 ms'],
  ['not-found', ['probe.ecoh'], 'probe.echo'],
  ['failed', ['probe.fail', '{"code": "no", "message": "\\u001b[2JNo"}'], '\\u001b[2JNo\n{"code":"no"'],
])('the fault %s goes to stderr, with status 1', async (code, args, words) => {
  const { status, stdout, stderr } = await callProbe(...args)
  expect([status, stdout, stderr.split(':')[0]]).toEqual([1, '', code])
  expect(stderr).toContain(words)
})

test.each([
  ['a broken manifest', { 'a/manifest.yaml': 'nam: a' }, 'invalid-plugin', 'manifest.yaml:1'],
  ['a broken binary', { ...probe('a', 'a'), 'a/plugin.wasm': 'text' }, 'invalid-plugin', 'plugin.wasm'],
  ['a broken project', { 'mortise.yaml': '\nplugin: []' }, 'invalid-input', 'mortise.yaml:2'],
  ['a misnamed project', { 'mortise.yml': '' }, 'invalid-input', 'Rename it'],
  ['a misnamed manifest', { 'a/Manifest.YML': '' }, 'invalid-plugin', 'has a Manifest.YML. Rename it'],
])('--json reports %s', async (_, files, code, words) => {
  const { status, stdout } = await mortise(['call', 'a', 'a.echo', '--json'], { cwd: folderWith(files) })
  const fault = { code, message: expect.stringContaining(words) }
  expect([status, JSON.parse(stdout)]).toMatchObject([1, { ok: false, fault, usage: { fuel: 0 } }])
})

test.each([
  [[], "missing required argument 'capability'"],
  [['probe.echo', '{text: 1}'], 'at line 1, column 2'],
  [['probe.echo', '@missing.json'], 'missing.json cannot be read'],
  [['probe.echo', `@${PROBE}/plugin.wasm`], 'is not UTF-8'],
  [['probe.echo', '--memory', 'lots'], 'is not a size'],
  [['probe.echo', '--grant', 'nett:example.com'], 'Did you mean net:HOST?'],
  [['probe.echo', '--mount', 'files='], 'A path cannot be empty'],
  [['probe.echo', '--config', 'units'], 'as in units=metric'],
])('%j is wrong usage, with status 2', async (args, words) => {
  expect(await callProbe(...args)).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(words) })
})

test('Ctrl-C cancels a call that would last ten minutes, and logs go to stderr', async () => {
  const calls = [
    { capability: 'log.write', input: { message: 'Waiting' } },
    { capability: 'timer.sleep', input: { ms: 600_000 } },
  ]
  const args = ['probe.parallel', JSON.stringify({ calls }), '--timeout', 'none', '--json']
  const { child, ended } = start(['call', PROBE, ...args])
  await once(child.stderr, 'readable')
  child.kill('SIGINT')
  const { status, stdout, stderr } = await ended
  expect([status, JSON.parse(stdout).fault.code, stderr]).toEqual([1, 'cancelled', '[probe] info: Waiting\n'])
})

describe('in a project', () => {
  const config = 'config: { type: object, properties: { zip: { type: string } } }\n'
  const project = () =>
    folderWith({
      ...probe('plugins/first', 'a', `uses: [b.echo, b.call]\npermissions: [kv, "fs:read:files"]\n${config}`),
      ...probe('plugins/second', 'b', 'uses: [a.echo]'),
      ...probe('outside', 'b'),
      'notes/today.txt': 'Plane the tenon',
      'mortise.yaml': `plugins:
        - plugins/*
        - { name: main, path: plugins/first, grant: ["use:b.echo"], config: { keep: 1, retry: { ms: 5 } } }`,
    })
  const through = async (cwd, capability, input, ...flags) => {
    const args = ['call', 'main', 'a.call', JSON.stringify({ capability, input }), ...flags]
    return JSON.parse((await mortise(args, { cwd })).stdout)
  }

  test.each([
    ['its name there', 'main', 'a.config', { keep: 1, retry: { ms: 5 } }],
    ['its path', './plugins/first/', 'a.config', { keep: 1, retry: { ms: 5 } }],
    ['its name, in the id too', 'main', 'main/a.config', { keep: 1, retry: { ms: 5 } }],
    ["its manifest's name", 'b', 'b.config', {}],
  ])('a plugin is found by %s', async (_, word, id, value) => {
    expect(JSON.parse((await mortise(['call', word, id], { cwd: project() })).stdout)).toEqual(value)
  })

  test.each([
    ['mian', 'Did you mean main?'],
    ['outside', 'A plugin named b is already loaded'],
  ])('%s is refused', async (word, words) => {
    const ended = await mortise(['call', word, 'b.echo'], { cwd: project() })
    expect(ended).toMatchObject({ status: 1, stderr: expect.stringContaining(words) })
  })

  test('--config adds to its configuration', async () => {
    const flags = ['retry.times=3', 'zip=12345', 'units=metric'].flatMap((setting) => ['--config', setting])
    const { stdout } = await mortise(['call', '--project', project(), 'main', 'a.config', ...flags])
    expect(JSON.parse(stdout)).toEqual({ keep: 1, retry: { ms: 5, times: 3 }, zip: '12345', units: 'metric' })
  })

  test('it calls the others as far as it is granted, and --grant reaches it alone', async () => {
    const cwd = project()
    const denied = { ok: false, fault: { code: 'denied' } }
    const back = { capability: 'a.echo' }
    expect(await through(cwd, 'b.echo', 7)).toEqual({ ok: true, value: 7 })
    expect(await through(cwd, 'b.call', back)).toMatchObject(denied)
    const flags = ['--grant', 'all', '--grant', 'provide:a.echo', '--grant', 'use:a.echo']
    expect(await through(cwd, 'b.call', back, ...flags)).toMatchObject({ ok: true, value: denied })
  })

  test('a broken plugin is warned of, and the call goes on', async () => {
    const cwd = folderWith({ ...probe('a', 'a'), 'b/manifest.yaml': '', 'mortise.yaml': 'plugins: [a, b]' })
    const ended = await mortise(['call', 'a', 'a.echo', '1'], { cwd })
    expect(ended).toEqual({ status: 0, stdout: '1\n', stderr: expect.stringContaining('warning: b is not running') })
  })

  test('a warm call loads no parser and no schema compiler, and still sees an edit', async () => {
    const plugins = `plugins: [{ name: md, path: "${ROOT}plugins/markdown" }]`
    const cwd = folderWith({ 'mortise.yaml': plugins })
    const run = () =>
      mortise(['call', 'md', 'markdown.render', '{"text": "a"}'], { cwd, env: { NODE_DEBUG: 'esm,module' } })
    const heavy = ({ stderr }) => [
      ...new Set(stderr.match(/(?<=node_modules\/)(ajv|yaml|valibot|re2js|semver)(?=\/)/g)),
    ]
    expect(heavy(await run())).toContain('yaml')
    const warm = await run()
    expect([warm.stdout, heavy(warm)]).toEqual(['<p>a</p>\n', []])
    writeFileSync(`${cwd}/mortise.yaml`, `${plugins}\nlimits: { fuel: 10 }`)
    expect((await run()).stderr).toContain('out-of-fuel')
  })
})
