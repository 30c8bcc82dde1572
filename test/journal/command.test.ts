import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { mortise } from '../cli/mortise.ts'
import { probeFolder, ROOT, tempFolder } from '../support/host.ts'
import { callIn, edit, linesOf, recorded } from './recorded.ts'

async function traffic(host) {
  await host.load(probeFolder('back', { permissions: ['kv', 'env:REGION'] }), {
    grant: 'all',
    env: { REGION: 'north' },
  })
  await host.load(probeFolder('front', { uses: ['back.*'], emits: ['front.done'] }), { grant: 'all', config: { a: 1 } })
  await host.load(probeFolder('audit', { listens: ['front.done'] }), { grant: 'all' })
  const through = (input, traceId) => host.call('front.call', { capability: 'back.call', input }, { traceId })
  await through({ capability: 'env.get', input: { name: 'REGION' } }, 'first')
  await host.call('back.count', 'of another customer')
  await host.call('front.call', { capability: 'back.count' }, { traceId: 'second' })
  await host.call('front.emit', { topic: 'front.done' }, { traceId: 'third' })
  await host.settled()
  await host.tryCall('back.fail', { code: 'no', message: 'Not \x1b[2Jso' }, { traceId: 'failing' })
}

test('the commands in the manual work as written', async () => {
  const cwd = tempFolder()
  cpSync(join(ROOT, 'plugins/markdown/manifest.yaml'), join(cwd, 'plugins/markdown/manifest.yaml'))
  cpSync(join(ROOT, 'plugins/markdown/plugin.wasm'), join(cwd, 'plugins/markdown/plugin.wasm'))
  const page = readFileSync(join(ROOT, 'docs/replay.md'), 'utf8')
  writeFileSync(join(cwd, 'mortise.yaml'), page.match(/```yaml\n([^`]*)```/)[1])
  const commands = [...page.match(/```console\n([^`]*)```/)[1].matchAll(/^\$ mortise (.*)\n([^$]*)/gm)]
  expect(commands).toHaveLength(2)
  const anyFigures = (text) => text.replace(/\d[\d,]+/g, 'N')
  for (const [, line, stdout] of commands) {
    const args = line.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ''))
    const ended = await mortise(args, { cwd })
    expect([ended.status, anyFigures(ended.stdout)]).toEqual([0, anyFigures(stdout)])
  }
  await mortise(['call', 'plugins/markdown', 'markdown.render', '{"text":""}'], { cwd })
  const [automatic] = readdirSync(join(cwd, '.mortise/journals')).filter((name) => name.endsWith('.jsonl'))
  expect(await mortise(['replay', `.mortise/journals/${automatic}`], { cwd })).toMatchObject({ status: 0 })
})

test('a difference shows both sides, and exits 1', async () => {
  const file = await recorded(traffic)
  const { exit } = callIn(linesOf(file), 'back.count')
  edit(file, (lines) => Object.assign(lines[exit.seq], { value: 9 }))
  const { status, stdout } = await mortise(['replay', file])
  expect(status).toBe(1)
  expect(stdout).toMatch(
    new RegExp(`entry ${exit.seq}: the result differs, in back.count of back.*\n  recorded: 9\n  replayed: 1\n$`),
  )
  const trial = await mortise(['replay', file, '--with', 'back=test/plugins/probe-go'])
  expect(trial).toMatchObject({ status: 1, stdout: expect.stringMatching(/: 1 changed.\nFuel went from .*%\)/) })
})

test('--show draws calls, services and events under what caused them', async () => {
  const file = await recorded(traffic)
  const shown = async (...flags) => (await mortise(['replay', file, '--show', ...flags])).stdout
  const bare = (text) => text.replace(/^ *\d+ {2}/gm, '').replace(/ {2}[\d.]+ ms {2}[\d,]+ fuel/g, ' USAGE')
  expect(bare(await shown('--trace', 'first'))).toBe(
    'front.call USAGE  trace first\n└─ back.call USAGE\n   └─ env.get\n',
  )
  expect(bare(await shown('--trace', 'third'))).toBe(
    'front.emit USAGE  trace third\n└─ event front.done from front\n   └─ audit on front.done USAGE\n',
  )
  const until = await shown('--until', String(callIn(linesOf(file), 'back.call').enter.seq))
  expect(until).toMatch(/└─ back.call {2}it had not ended\n$/)
})

test.each(['everything', 'outcomes'])('--faults lists the failures at the level %s, harmlessly', async (level) => {
  const { status, stdout } = await mortise(['replay', await recorded(traffic, { record: { level } }), '--faults'])
  expect(status).toBe(0)
  expect(stdout).toMatch(/^.*: entry \d+ .* back.fail {2}trace failing\n {2}failed: Not \\u001b\[2Jso\n$/)
})

test('--faults tells a trace in which nothing failed from one that is not there', async () => {
  const file = await recorded(traffic)
  const faultsIn = (trace) => mortise(['replay', file, '--faults', '--trace', trace])
  expect(await faultsIn('first')).toMatchObject({ status: 0, stderr: 'Nothing failed.\n' })
  expect(await faultsIn('fail')).toMatchObject({ status: 1, stderr: expect.stringContaining('has no trace fail') })
})

test.each([
  ['first', /the values of the variables: REGION/, /memory/],
  ['second', /the memory, with whatever earlier calls left in it, of: back, front/, /REGION/],
])('the export of the %s trace replays alone, and says what it holds', async (trace, holds, lacks) => {
  const file = await recorded(traffic)
  const target = join(tempFolder(), 'bug.jsonl')
  const { status, stdout } = await mortise(['replay', file, '--trace', trace, '--export', target])
  expect([status, statSync(target).mode & 0o777]).toEqual([0, 0o600])
  expect(stdout).toMatch(holds)
  expect(stdout).toContain('the configuration of: front (a)')
  expect(stdout).not.toMatch(lacks)
  rmSync(file.replace('.jsonl', '.files'), { recursive: true })
  expect(readdirSync(join(target, '..'))).toEqual(['bug.jsonl'])
  const calls = linesOf(target).filter(({ kind }) => kind === 'call')
  expect(calls.map((call) => call.trace)).toEqual([trace, trace])
  const replayed = await mortise(['replay', target, '--json'])
  expect(JSON.parse(replayed.stdout)).toMatchObject({ replayed: trace === 'first' ? 6 : 2, differences: [], notes: [] })
})

test.each([
  [['missing.jsonl'], 1, 'does not exist'],
  [['README.md'], 1, 'is not a journal'],
  [['docs'], 1, 'is a folder'],
  [['README.md', '--export', 'out'], 2, '--export needs --trace'],
  [['README.md', '--until', 'ten'], 2, 'the number of an entry'],
  [['README.md', '--show', '--with', '.'], 2, 'cannot be used with'],
])('replay %j is refused', async (args, status, message) => {
  expect(await mortise(['replay', ...args])).toMatchObject({ status, stderr: expect.stringContaining(message) })
})
