import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { guest } from '../../host/fuzz/isolation/guests/assemble.ts'
import { mortise, ROOT } from '../cli/mortise.ts'
import { pluginFolder, tempFolder } from '../support/host.ts'

const PLANTED = join(ROOT, 'test/plugins/planted-rust')
const [, COMMAND, SHOWN] = /^\$ mortise (.*)\n([^`]*)/m.exec(readFileSync(join(ROOT, 'docs/fuzz.md'), 'utf8'))
const ID = expect.stringMatching(/^[A-Z]{3}-\d{4}$/)

/** The sample's binary, with only one of its capabilities. */
const only = (capability) => pluginFolder({ name: 'planted', capabilities: [capability] }, join(PLANTED, 'plugin.wasm'))

describe('the planted bugs', () => {
  let status: number
  let report: { findings: { name: string; kind: string; message: string; journal: string; steps: object[] }[] }
  beforeAll(async () => {
    const out = mkdtempSync(join(tmpdir(), 'mortise-'))
    const ended = await mortise([...COMMAND.split(' '), '--out', out, '--json'])
    status = ended.status
    report = JSON.parse(ended.stdout)
    return () => rmSync(out, { recursive: true })
  })

  const BUGS = [
    ['planted.preview', 'trap', /char boundary/, [{ input: expect.stringMatching(/^.{3,8}$/su) }]],
    ['planted.percent', 'invalid-output', /at most 100/, [{ input: { done: 2, total: 1 } }]],
    ['planted.greet', 'memory', /memory grew/, [{ input: expect.stringMatching(/^.$/su), repeats: true }]],
    ['planted.ways', 'fuel', /far more/, [{ input: 38 }]],
    ['planted.rate', 'trap', /utf-8/, [{ input: null, trouble: expect.any(Number) }]],
    ['planted.close', 'trap', /is closed/, [{ name: 'planted.open', input: ID }, { input: ID }, { input: ID }]],
    ['order.placed', 'trap', /out of bounds/, [{ kind: 'event', input: [] }]],
  ]

  test('are all that is reported, with the status 1', () => {
    expect([status, report.findings.map(({ name }) => name).sort()]).toEqual([1, BUGS.map(([name]) => name).sort()])
  })

  test('include the one in the manual', () => {
    const { message } = report.findings.find(({ name }) => name === 'planted.percent')
    for (const line of message.split('\n')) expect(SHOWN).toContain(line)
  })

  test.each(BUGS)('%s is found as %s, shrunk and replayed', async (name, kind, message, steps) => {
    const finding = report.findings.find((one) => one.name === name)
    expect(finding).toMatchObject({ kind, message: expect.stringMatching(message), steps })
    const replayed = await mortise(['replay', finding.journal, '--json'])
    const { differences, replayed: calls } = JSON.parse(replayed.stdout)
    expect([replayed.status, differences]).toEqual([0, []])
    // A leak is no fault, and shows as the calls that it takes.
    if (kind === 'memory') return expect(calls).toBeGreaterThan(1000)
    const { stdout } = await mortise(['replay', finding.journal, '--faults'])
    expect(stdout).toContain(name)
    expect(stdout).toContain({ fuel: 'out-of-fuel', trap: 'crashed' }[kind] ?? kind)
  })
})

test('a plugin without bugs has the status 0, and nothing is written', async () => {
  const cwd = tempFolder()
  const ended = await mortise(['fuzz', only({ id: 'planted.length', input: { type: 'string' } }), '--runs', '12'], {
    cwd,
  })
  expect(ended).toMatchObject({ status: 0, stdout: expect.stringMatching(/^0 findings in 12 runs/) })
  expect(readdirSync(cwd)).toEqual([])
})

test("memory that settles, as a collector's does, is no leak", async () => {
  // 4 MiB at the 128th call, and a page at each power of two.
  const invoke = `(global.set $calls (i32.add (global.get $calls) (i32.const 1)))
    (if (i32.eq (global.get $calls) (i32.const 128)) (then (drop (memory.grow (i32.const 64)))))
    (drop (memory.grow (i32.eq (i32.popcnt (global.get $calls)) (i32.const 1))))`
  const binary = await guest({ declarations: '(global $calls (mut i32) (i32.const 0))', invoke })
  const folder = pluginFolder({ name: 'settles', capabilities: ['settles.run'] }, binary)
  const args = ['fuzz', folder, '--seed', '1', '--runs', '10', '--placement', 'sync']
  expect(await mortise(args, { cwd: folder })).toMatchObject({ status: 0 })
})

test('a seed makes the same search, and each finding names the command that replays it', async () => {
  const cwd = tempFolder()
  const args = ['fuzz', only({ id: 'planted.preview', input: { type: 'string' } }), '--seed', '7', '--runs', '5']
  const [first, second] = [await mortise(args, { cwd }), await mortise(args, { cwd })]
  const replay = /mortise replay (\.mortise\/fuzz\/.*)/
  expect(existsSync(join(cwd, replay.exec(first.stdout)[1]))).toBe(true)
  expect(second.stdout.replace(replay, '')).toBe(first.stdout.replace(replay, ''))
})

test('--time ends a search, and a capability that no input reaches is named', async () => {
  const ended = await mortise(['fuzz', only({ id: 'planted.length', input: { not: {} } }), '--time', '300ms'])
  expect(ended).toMatchObject({ status: 0, stderr: expect.stringContaining('never tried: planted.length') })
})

test.each([
  [[], 'Name a plugin'],
  [[PLANTED, '--isolation'], 'not both'],
  [[PLANTED, '--mount', 'work=.'], 'takes no --mount'],
  [[PLANTED, '--only', 'flow'], 'go with --isolation'],
  [['--isolation', '--only', 'all'], 'The kinds are'],
  [['--isolation', '--runs', '0'], 'at least 1'],
])('fuzz %j is wrong usage', async (args, message) => {
  expect(await mortise(['fuzz', ...args])).toMatchObject({ status: 2, stderr: expect.stringContaining(message) })
})
