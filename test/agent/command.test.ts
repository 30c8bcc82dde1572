import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, existsSync, readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { ROOT, start } from '../cli/mortise.ts'
import { chatApi } from './api.ts'
import { DONE, folderWith } from './setup.ts'

/** A folder to run the command in, as a user who has trusted nothing and has no keys. */
function place(files) {
  const cwd = folderWith(files)
  const env = { XDG_DATA_HOME: folderWith(), DEEPSEEK_API_KEY: '', MORTISE_API_KEY: '', WEATHER_KEY: 'k' }
  const begin = (...args) => start(args, { cwd, env })
  const run = (...args) => begin(...args).ended
  const json = async (...args) =>
    (await run(...args, '--json')).stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
  return { cwd, env, begin, run, json }
}

test('one task prints its answer, and the sessions command finds it', async () => {
  const api = await chatApi([
    { text: 'Writing.', calls: [['files_write', { path: 'a', content: '\x1b[2J' }], ['\x1b[2J']] },
    DONE,
  ])
  const { run, json } = place()
  const { status, stdout, stderr } = await run('agent', '--base-url', api.url, 'Write', 'a file')
  expect([status, stdout]).toEqual([0, 'Done.\n'])
  expect(stderr).toMatch(
    /^✓ files_write .* \d+(\.\d)? m?s\n✗ \\u001b.*2 steps, [\d,]+ tokens in \(\d+% cached\), 20 out/s,
  )

  const [{ id }] = await json('sessions')
  const [list, show, search, changed, [request]] = await Promise.all([
    run('sessions'),
    run('sessions', 'show', id),
    run('sessions', 'search', 'WRITING'),
    run('sessions', 'changed', 'a'),
    json('sessions', 'show', id, '--request', '--step', '1'),
  ])
  expect(list.stdout).toMatch(new RegExp(`^${id} .* done +2 steps +Write a file\n$`))
  expect(show.stdout).toMatch(/1 user +Write a file\n.*1 decision +allowed by the mode.*2 reply +Done/s)
  expect(show.stdout + stderr).not.toContain('\x1b')
  expect(search.stdout).toContain(`${id}  step 1  reply  Writing.`)
  expect(changed.stdout).toBe(`${id}  step 1  change  workspace/a, by files\n`)
  expect(request.messages).toEqual([{ role: 'user', text: 'Write a file' }])
})

test.each([
  [['agent', 'Hi'], 1, /Set the variable DEEPSEEK_API_KEY/],
  [['agent'], 2, /Give a task/],
  [['agent', '--base-url', 'localhost:8080', 'Hi'], 2, /Write an http or https URL/],
  [['agent', '--max-steps', '0', 'Hi'], 2, /Write 1 or more/],
  [['sessions', 'show', 'abc'], 1, /There is no session "abc"/],
])('%j says what to do', async (args, status, message) => {
  expect(await place().run(...args)).toMatchObject({ status, stdout: '', stderr: expect.stringMatching(message) })
})

test('a project that is merely found is used only while its content is trusted', async () => {
  const api = await chatApi(() => DONE)
  const { run, cwd } = place({ 'mortise.yaml': `agent: { chat: { baseUrl: "${api.url}" } }\n` })
  const statusOf = async (...flags) => (await run('agent', ...flags, 'Hi')).status
  expect((await run('agent', 'Hi')).stderr).toMatch(/has not been trusted.*--trust/s)
  expect([
    await statusOf('--project', 'mortise.yaml'),
    await statusOf(),
    await statusOf('--trust'),
    await statusOf(),
  ]).toEqual([0, 1, 0, 0])
  appendFileSync(join(cwd, 'mortise.yaml'), 'mounts: { more: .. }\n')
  expect([await statusOf(), api.requests.length]).toEqual([1, 3])
})

test('the loop, the model, the memory and the session are replaced through configuration alone', async () => {
  const path = join(ROOT, 'test/plugins/understudy')
  const { json } = place({
    'mortise.yaml': `
      plugins:
        - { name: careful, path: ${path}, grant: ["use:session.*"] }
        - { name: loud, path: ${path}, grant: ["use:session.*"] }
        - { name: parrot, path: ${path} }
      agent: { loop: careful, model: parrot, memory: parrot, session: loud }`,
  })
  const [outcome] = await json('agent', '--trust', 'Add')
  expect(outcome).toMatchObject({ reason: 'done', text: 'I got 4 and 2.', steps: 2 })
  const [[{ tools, messages }], [{ file }]] = await Promise.all([
    json('sessions', 'show', outcome.session, '--request'),
    json('sessions'),
  ])
  expect(tools.map(({ name }) => name).filter((name) => name.includes('memory'))).toEqual(['parrot_memory_search'])
  expect(messages[1].text).toBe('THINK FIRST.')
  expect(await json('replay', file)).toEqual([{ session: outcome.session, steps: 2 }])
})

test('a task with three plugins is killed at each step in turn, resumes, forks and replays', async () => {
  const plan = [
    ['weather_current', { city: 'Oslo' }],
    ['calculator_evaluate', { expression: '5 * 9 / 5 + 32' }],
    ['notes_save', { title: 'Oslo', text: '41 °F' }],
  ]
  const killed = new Set()
  /** The first time that the agent waits at this point, it dies there. */
  const killOnce = async (point) => {
    if (killed.has(point)) return
    killed.add(point)
    running.child.kill('SIGKILL')
    await running.ended
  }
  const report = { name: 'Oslo', weather: [], main: { temp: 5, humidity: 50 }, wind: { speed: 1 } }
  const weather = createServer((_, response) => killOnce('weather').then(() => response.end(JSON.stringify(report))))
  await once(weather.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => weather.close().closeAllConnections())
  const api = await chatApi(async ({ messages }) => {
    const results = messages.filter(({ role, content }) => role === 'tool' && content.startsWith('{'))
    await killOnce(results.length)
    return results.length < 3
      ? { calls: [plan[results.length]] }
      : { text: results.map(({ content }) => content).join('') }
  })
  const address = `127.0.0.1:${weather.address().port}`
  const { begin, run, json } = place({
    'weather/plugin.wasm': readFileSync(join(ROOT, 'plugins/weather/plugin.wasm')),
    'weather/manifest.yaml': readFileSync(join(ROOT, 'plugins/weather/manifest.yaml'), 'utf8').replace(
      'net:api.openweathermap.org',
      `net:${address}`,
    ),
    'mortise.yaml': `
      plugins:
        - { path: weather, grant: ["net:${address}", "secret:WEATHER_KEY@${address}"], config: { url: "http://${address}/" } }
        - ${ROOT}plugins/calculator
        - ${ROOT}plugins/notes
      agent: { mode: full, tools: [weather.*, calculator.*, notes.*], chat: { baseUrl: "${api.url}" } }`,
  })
  let running = begin('agent', '--trust', 'Note the temperature in Oslo in °F')
  while ((await running.ended).status === null) running = begin('agent', '--resume')
  // A second save would have found the first.
  expect((await running.ended).stdout).toMatch(/"temperature":5.*{"result":41}{"created":true}\n$/)
  expect([[...killed], api.rejected]).toEqual([[0, 'weather', 1, 2, 3], []])
  expect(api.requests.at(-1).messages[3].content).toContain('its outcome is unknown')

  const [{ id, file, steps }] = await json('sessions')
  const [{ session: fork }] = await json('sessions', 'fork', id)
  expect(await json('agent', '--resume', fork, 'Again')).toMatchObject([{ session: fork, reason: 'done', steps: 1 }])
  const requests = api.requests.length
  expect(await run('replay', file)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`${steps} steps went the same way`),
  })
  expect(api.requests).toHaveLength(requests)
})

test('in a terminal it streams, shows a diff to approve, and cancels at Ctrl-C', async ({ skip }) => {
  if (!spawnSync('script', ['--version']).stdout?.includes('util-linux')) skip("a terminal needs util-linux's script")
  const edit = (path) => ['files_edit', { path, old: 'old', new: 'new' }]
  const api = await chatApi([{ text: 'Editing.', calls: [edit('a'), edit('b')] }, DONE, { text: 'Slowly', stall: 4 }])
  const { cwd, env } = place({ a: 'old\n', b: 'old\n', 'mortise.yaml': 'agent: { mode: read-only }\n' })
  const command = `exec '${process.execPath}' '${ROOT}dist/host/cli/main.js' agent --base-url ${api.url}`
  const child = spawn('script', ['-qec', command, '/dev/null'], { cwd, env: { ...process.env, ...env } })
  onTestFinished(() => child.kill('SIGKILL'))
  let screen = ''
  child.stdout.setEncoding('utf8').on('data', (text) => (screen += text))
  const closed = once(child, 'close')
  for (const [shown, typed] of [
    [/mode: read-only.*Trust it\?/s, 'y\r'],
    [/> /, 'Edit both\r'],
    [/Editing\..*files wants to change workspace\/a.*-old.*\+new.*Allow\?/s, 'y\r'],
    [/workspace\/b.*Allow\?/s, '\r'],
    [/the user declined.*Done\..*% cached.*> /s, 'More\r'],
    [/Slowly/, '\x03'],
    [/was cancelled.*> /s, '\x04'],
  ]) {
    await vi.waitFor(() => expect(screen).toMatch(shown), 20_000)
    screen = ''
    child.stdin.write(typed)
  }
  expect((await closed)[0]).toBe(0)
  expect(['a', 'b'].map((path) => readFileSync(join(cwd, path), 'utf8'))).toEqual(['new\n', 'old\n'])
  expect(existsSync(join(cwd, '.mortise/sessions'))).toBe(true)
})
