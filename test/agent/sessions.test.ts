import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createAgent, replaySession } from 'mortise/agent'
import { expect, test } from 'vitest'
import { calling, DONE, folderWith, testAgent } from './setup.ts'

const write = (path) => ['files_write', { path, content: 'Ünique' }]

test('a session that is cut off after any entry, or inside one, resumes without repeating a write', async () => {
  // The model makes a call again only if it is told that the call never started.
  const model = ({ messages }) => {
    const tried = messages.filter(({ role, content }) => role === 'tool' && !content.includes('not started')).length
    if (tried < 2) return { calls: [write(`file${tried}`)] }
    return messages.at(-1).role === 'tool' ? { text: 'Nearly', finish: 'length' } : DONE
  }
  const { agent, run, host, api } = await testAgent(model)
  const lines = readFileSync(agent.sessions.summary((await run()).session).file, 'utf8').split(/(?<=\n)/)
  let writes = 0
  host.on('agent.tool.started', () => writes++)
  for (let kept = 3; kept <= lines.length; kept++) {
    const file = join(agent.sessions.folder, `cut${kept}.jsonl`)
    const whole = lines.slice(0, kept).join('')
    writeFileSync(file, whole + (lines[kept] ?? '').slice(0, kept % 2 ? 9 : 0))
    writes = whole.split('"type":"start"').length - 1
    const session = agent.open(`cut${kept}`)
    expect(await session.run()).toMatchObject({ reason: 'done', text: 'Done.' })
    await Promise.all([session.close(), host.settled()])
    expect(writes).toBe(2)
    expect((await replaySession(file)).difference).toBeUndefined()
  }
  expect(api.rejected).toEqual([])
})

test('a fork goes its own way from the end of a step', async () => {
  const { agent, run, api, entries } = await testAgent([
    { calls: [write('a')] },
    { calls: [write('b')] },
    DONE,
    { text: 'Other.' },
  ])
  const { session } = await run()
  const fork = await agent.sessions.fork(session.slice(0, 6), 1)
  expect((await agent.open(fork).run('Stop there')).text).toBe('Other.')
  expect(api.requests[3].messages).toEqual([...api.requests[1].messages, { role: 'user', content: 'Stop there' }])
  expect(agent.sessions.summary(fork)).toMatchObject({ forkOf: { id: session, step: 1 }, steps: 2, state: 'done' })
  expect([entries(fork, 'setup').length, entries(session, 'reply').length]).toEqual([1, 3])
  await expect(agent.sessions.fork(session, 9)).rejects.toThrow('no whole step 9')
})

test('sessions are searched by their words and by the files that they changed', async () => {
  const { agent, run, workspace } = await testAgent([{ calls: [write('a')] }, { calls: [write('src/ab')] }, DONE])
  await run()
  const steps = (found) => [...new Set([...found].map(({ step }) => step))]
  const { sessions } = agent
  expect(steps(sessions.search('üNIQUE'))).toEqual([1, 2])
  const paths = ['a', './src/ab', 'src/', join(workspace, 'src/ab'), 'src/a']
  expect(paths.map((path) => steps(sessions.changes(path)))).toEqual([[1], [2], [2], [2], []])
})

test('a session is resumed only in its own workspace, unless that has moved', async () => {
  const { agent, host, api, session, workspace } = await calling([['files_list']])
  await agent.close()
  const other = await createAgent(host, { workspace: folderWith(), chat: { baseUrl: api.url } })
  expect(() => other.open(session)).toThrow(`works in ${workspace}`)
  rmSync(workspace, { recursive: true })
  expect(other.open(session).id).toBe(session)
  await other.close()
})

test('a session has one writer', async () => {
  const { agent, session } = await calling([['files_list']])
  const open = agent.open(session)
  expect(() => agent.open(session)).toThrow()
  await open.close()
  expect((await agent.open(session).run()).text).toBe('Done.')
  expect(() => agent.open('../x')).toThrow('There is no session')
})

test.each([
  ['{"seq":SEQ,"type":"mine"}', /no entry of that type/],
  [
    '{"seq":SEQ,"type":"reply","text":"","usage":{"input":0,"output":0,"cached":0},"calls":[{"id":"","name":"a","arguments":""}]}',
    /lacks a field/,
  ],
  ['{"seq":SEQ,"type":"result"}', /lacks a field/],
])('%s is damage, which hides no other session', async (line, message) => {
  const { agent, run } = await testAgent([DONE, DONE])
  const { session } = await run()
  await run()
  const { sessions } = agent
  appendFileSync(sessions.summary(session).file, `${line.replace('SEQ', [...sessions.entries(session)].length + 1)}\n`)
  expect(() => agent.open(session)).toThrow(message)
  expect(
    sessions
      .list()
      .map(({ state }) => state)
      .sort(),
  ).toEqual(['damaged', 'done'])
})
