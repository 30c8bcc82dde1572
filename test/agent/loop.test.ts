import { join } from 'node:path'
import { replaySession } from 'mortise/agent'
import { expect, test } from 'vitest'
import { heard, ROOT, WAITING } from '../support/host.ts'
import { calling, DONE, testAgent } from './setup.ts'

const UNDERSTUDY = join(ROOT, 'test/plugins/understudy')
const js = (code) => ({ calls: [['run_js', { code }]] })
const replayOf = ({ sessions }, id, options) => replaySession(sessions.summary(id).file, options)

test.each(WAITING)('a task is one trace of events, which audit_sink keeps, in the %s placement', async (placement) => {
  const { run, host } = await testAgent([{ calls: [['files_list'], ['nothing']] }, DONE], {
    load: { placement },
    prepare: (host) => host.load(join(ROOT, 'plugins/audit_sink'), { grant: 'all' }),
  })
  const all = heard(host, '*')
  const { session } = await run()
  await host.settled()
  const events = all.filter(({ topic }) => /^(trace|agent|task)\./.test(topic))
  expect(events.map(({ topic }) => topic.replace('agent.', '')).join(' ')).toBe(
    'trace.created step.started tool.started tool.completed tool.failed step.completed step.started step.completed task.completed',
  )
  expect(new Set(events.map(({ traceId, source }) => traceId + source)).size).toBe(1)
  await run('The script has ended, so this fails')
  await host.settled()
  expect(await host.call('audit_sink.query')).toMatchObject([
    { event: 'agent.error', data: { reason: 'error' } },
    { event: 'task.completed', source: 'host', traceId: events[0].traceId, data: { session, text: 'Done.', steps: 2 } },
  ])
})

test.each([
  ['max-steps', { maxSteps: 4 }, js('1'), 4],
  ['max-tokens', { maxTokens: 250 }, { ...js('1'), usage: { prompt_tokens: 90, completion_tokens: 10 } }, 3],
  ['max-tokens', { maxTokens: 50 }, { ...js('1'), usage: null }, 1],
  ['repeating', {}, js('throw 1'), 3],
])('a task stops at %s, and can be resumed', async (reason, options, reply, steps) => {
  let next = reply
  const { run, agent } = await testAgent(() => next, options)
  const outcome = await run()
  expect(outcome).toMatchObject({ reason, steps })
  next = DONE
  expect(await agent.open(outcome.session).run()).toMatchObject({ reason: 'done', steps: 1 })
})

test('a failing call that is repeated after a write is not stuck', async () => {
  const round = (n) => [js('throw 1'), { calls: [['files_write', { path: 'a', content: `${n}` }]] }]
  const { run } = await testAgent([...[1, 2, 3].flatMap(round), DONE])
  expect((await run()).reason).toBe('done')
})

test('a reply that is cut off at its length goes on', async () => {
  const { run, api } = await testAgent([{ text: 'First half', finish: 'length' }, DONE])
  expect((await run()).steps).toBe(2)
  expect(api.requests[1].messages.at(-1).content).toContain('Go on')
})

test('a reply that the provider withholds is no answer', async () => {
  const { run } = await testAgent([{ finish: 'content_filter' }])
  expect(await run()).toMatchObject({ reason: 'error', message: expect.stringContaining('withheld its reply') })
})

test('a long result is trimmed for the model, and the whole can be read', async () => {
  const whole = `${'a'.repeat(4095)}😀${'b'.repeat(40_000)}end`
  const { run, api } = await testAgent([
    js('"a".repeat(4095) + "😀" + "b".repeat(40000) + "end"'),
    {
      calls: [
        ['session_result', { result: 1, offset: 4096 }],
        ['session_result', { result: 1, offset: 44_095 }],
      ],
    },
    DONE,
  ])
  expect((await run()).results).toEqual([whole, expect.stringMatching(/b\n\[The next offset is 12096/), 'bbend'])
  const { content } = api.requests[1].messages.at(-1)
  expect(content.length).toBeLessThan(5400)
  expect(content).toMatch(
    /^a{4095}.\n\[38980 characters .* session_result with {"result":1,"offset":4096}\]\nb{1021}end$/,
  )
})

test.each([
  ['80% of the window', 6000, Infinity],
  ['a request that the API finds too long', 1e6, 20_000],
])('%s leads to a compaction, and every request can be rebuilt', async (_, window, most) => {
  let steps = 0
  const { run, api, agent } = await testAgent(
    ({ messages }) => {
      if (messages.at(-1).content.includes('your summary')) return { text: 'The gist.' }
      if (JSON.stringify(messages).length > most) return { status: 400, message: 'over the maximum context length' }
      return ++steps < 12 ? js('"x".repeat(2500)') : DONE
    },
    { chat: { window } },
  )
  const { reason, of, session } = await run()
  expect([reason, of('compaction').length > 0]).toEqual(['done', true])
  expect(api.requests.at(-1).messages[1].content).toContain('The gist.')
  expect(Math.max(...of('reply').map(({ usage }) => usage.input))).toBeLessThan(window)

  const answered = api.requests.filter(
    ({ messages }) => messages.at(-1).content.includes('your summary') || JSON.stringify(messages).length <= most,
  )
  const rebuilt = [...agent.sessions.requests(session)].map(({ request: { system, messages, tools, settings } }) => [
    settings.model,
    tools,
    [system, ...messages.map(({ text }) => text)],
  ])
  expect(rebuilt).toEqual(
    answered.map(({ model, tools, messages }) => [
      model,
      tools.map((tool) => tool.function),
      messages.map(({ content }) => content),
    ]),
  )
  expect(await replayOf(agent, session)).toEqual({ session, steps: 12 })
})

/** A model that takes 12,000 characters, and answers with `replies` in turn unless it is asked for a summary. */
const smallModel =
  (...replies) =>
  ({ messages }) => {
    if (JSON.stringify(messages).length > 12_000) return { status: 400, message: 'over the maximum context length' }
    return messages.at(-1).content.includes('your summary') ? { text: 'The gist.' } : replies.shift()
  }

test.each([
  ['results', { calls: Array(10).fill(['run_js', { code: '"x".repeat(8000)' }]) }],
  ['arguments', js(`"${'x'.repeat(80_000)}".length`)],
])('a task goes on after %s that overrun the window by themselves', async (_, reply) => {
  const { run, agent, api } = await testAgent(smallModel(reply, DONE), { chat: { window: 4000 } })
  const { reason, session } = await run()
  expect(reason).toBe('done')
  expect(api.requests.at(-1).messages.at(-1).content).toContain('ask for less')
  const summarised = [...agent.sessions.requests(session)].at(-2).request.messages
  expect(summarised.map(({ text }) => text)).toEqual(
    api.requests
      .at(-2)
      .messages.slice(1)
      .map(({ content }) => content),
  )
  expect(await replayOf(agent, session)).toEqual({ session, steps: 2 })
})

test('a task that is too long for the window fails, and the session takes the next', async () => {
  const { agent } = await testAgent(smallModel(DONE))
  const session = agent.open()
  expect(await session.run('x'.repeat(100_000))).toMatchObject({ message: expect.stringContaining('context length') })
  expect(await session.run('Never mind')).toMatchObject({ reason: 'done', text: 'Done.' })
})

test('cancelling gives each open call a result', async () => {
  const controller = new AbortController()
  const calls = [
    ['run_js', { code: 'for (;;);' }],
    ['files_write', { path: 'a', content: '' }],
  ]
  const { run, host, agent, api } = await testAgent([{ calls }, DONE])
  host.on('agent.tool.started', () => controller.abort())
  const { reason, results, session } = await run('Go', { signal: controller.signal })
  expect([reason, ...results]).toEqual([
    'cancelled',
    expect.stringContaining('cancelled'),
    expect.stringContaining('not started'),
  ])
  expect((await agent.open(session).run('Never mind')).reason).toBe('done')
  expect(api.rejected).toEqual([])
  expect(await replayOf(agent, session)).toEqual({ session, steps: 2 })
})

test('sessions run side by side', async () => {
  const { agent } = await testAgent(({ messages }) =>
    messages.length === 2 ? js(messages[1].content) : { text: messages.at(-1).content },
  )
  const tasks = ['1+1', '2+2', '3+3', '4+4', '5+5', '6+6']
  const outcomes = await Promise.all(tasks.map((task) => agent.run(task)))
  expect(outcomes.map(({ text }) => text)).toEqual(['2', '4', '6', '8', '10', '12'])
})

const ask = ['session.ask', null]

test.each([
  ['asks with calls open', [ask, ask], /tool calls are open/],
  ['asks without end', Array(40).fill(['session.say', { text: 'Again' }]), /a step may make 32 requests/],
  ['writes a result', [['session.append', { type: 'result' }]], /No plugin provides session.append/],
  ['calls a tool itself', [['files.list', {}]], /may not call files.list/],
])('a loop that %s is refused, and leaves a session that can go on', async (_, requests, message) => {
  const { run, agent } = await testAgent([js('1')], {
    loop: 'understudy',
    prepare: (host) => host.load(UNDERSTUDY, { grant: ['use:session.*'], config: { requests } }),
  })
  const { of, session, ...outcome } = await run()
  expect(outcome).toMatchObject({ reason: 'error', message: expect.stringMatching(message) })
  expect(of('result')).toHaveLength(of('reply').length)
  expect(await replayOf(agent, session)).toEqual({ session, steps: 1 })
})

test('a replay finds where another loop goes another way', async () => {
  const { agent, session } = await calling([['files_list']])
  expect((await replayOf(agent, session, { loop: UNDERSTUDY })).difference).toEqual({
    step: 1,
    message: 'The loop adds another note, where the journal has a reply.',
  })
})
