import { createAgent } from 'mortise/agent'
import { expect, onTestFinished, test, vi } from 'vitest'
import { testHost } from '../support/host.ts'
import { DONE, testAgent } from './setup.ts'

test.each([1, 7, 4096])('a stream in pieces of %i bytes gives text, reasoning, calls and usage', async (split) => {
  const calls = [
    ['run_js', { code: '"né😀"' }],
    ['run_js', { code: '2' }],
  ]
  const { run, api } = await testAgent([
    { reasoning: 'Hmm…', text: 'Voilà 😀', calls, split },
    { calls: [calls[1]] },
    { ...DONE, split },
  ])
  const heard = { text: '', reasoning: '' }
  const onProgress = ({ text = '', reasoning = '' }) =>
    Object.assign(heard, { text: heard.text + text, reasoning: heard.reasoning + reasoning })
  const { results, usage, of } = await run('Go', { onProgress })
  expect(heard).toEqual({ text: 'Voilà 😀Done.', reasoning: 'Hmm…' })
  expect(results).toEqual(['né😀', '2', '2'])
  const replies = api.requests[2].messages.filter(({ role }) => role === 'assistant')
  expect(replies).toMatchObject([{ reasoning_content: 'Hmm…' }, { content: '', reasoning_content: '' }])
  // Each request began with all the bytes of the one before.
  const [first, second, third] = of('reply').map((reply) => reply.usage)
  expect([second.cached, third.cached]).toEqual([first.input, second.input])
  expect(usage).toEqual({
    input: first.input + second.input + third.input,
    output: 30,
    cached: first.input + second.input,
  })
})

const NOW = { 'retry-after': '0' }

test.each([
  ['429', { status: 429, headers: NOW }],
  ['500', { status: 500, headers: NOW }],
  ['503 with a date', { status: 503, headers: { 'retry-after': new Date(0).toUTCString() } }],
  ['a stream with no end', { text: 'Half', cut: 4 }],
  ['a stream that is reset', { calls: [['files_list']], reset: 6 }],
  ['a stream that stalls', { text: 'Half', stall: 3 }, { stall: 1000 }],
  ['a server out of capacity', { text: 'Half', finish: 'insufficient_system_resource' }],
])('%s is tried again, and leaves nothing behind', async (_, failure, chat) => {
  const { run, api } = await testAgent([failure, DONE], { chat })
  const onProgress = vi.fn()
  const { text, of } = await run('Go', { onProgress })
  expect([text, of('reply').length]).toEqual(['Done.', 1])
  expect(api.requests[1].messages).toEqual(api.requests[0].messages)
  expect(onProgress).toHaveBeenCalledWith({ retry: expect.stringContaining('127.0.0.1') })
})

test('Retry-After is respected', async () => {
  const { run, api } = await testAgent([{ status: 429, headers: { 'retry-after': '1' } }, DONE])
  await run()
  expect(api.requests[1].at - api.requests[0].at).toBeGreaterThan(990)
})

test('keep-alive comments are not a stall, and a connection left open after the end is not waited for', async () => {
  const { run, api } = await testAgent([{ ...DONE, idle: 1200, stall: 99 }], { chat: { stall: 1000 } })
  expect([(await run()).text, api.requests.length]).toEqual(['Done.', 1])
})

test.each([
  [{ status: 400, message: 'Bad request' }, /answered 400 Bad request/, 1],
  [{ status: 401 }, /wants another key. Set MORTISE_API_KEY/, 1],
  [{ status: 402, message: 'No balance on sk-1' }, /No balance on \*\*\*/, 1],
  [{ status: 422 }, /422/, 1],
  [{ status: 429, headers: { 'retry-after': '3600' } }, /asks for a wait of/, 1],
  [{ status: 503, headers: NOW }, /503/, 7],
  [{ status: 200 }, /not a stream. Check --base-url/, 1],
])('%j ends the task', async (failure, message, requests) => {
  const { run, api } = await testAgent(() => failure, { chat: { key: 'sk-1' } })
  expect(await run()).toMatchObject({ reason: 'error', message: expect.stringMatching(message) })
  expect(api.requests).toHaveLength(requests)
})

test('calls with no id or the same id are given their own', async () => {
  const calls = [['files_list'], ['files_list']]
  const { run } = await testAgent([{ calls, id: '' }, { calls, id: 'same' }, DONE])
  expect(new Set((await run()).of('result').map(({ call }) => call)).size).toBe(4)
})

test('a key goes only to the API that it is for, and a missing one is named', async () => {
  onTestFinished(() => vi.unstubAllEnvs())
  vi.stubEnv('DEEPSEEK_API_KEY', '')
  await expect(createAgent(await testHost())).rejects.toThrow('Set the variable DEEPSEEK_API_KEY')

  for (const name of ['DEEPSEEK_API_KEY', 'OPENAI_API_KEY', 'OPENAI_ORG_ID']) vi.stubEnv(name, 'private')
  vi.stubEnv('OTHER_KEY', 'sk-2\n')
  const local = await testAgent([DONE], { chat: { model: 'small', settings: { temperature: 0 } } })
  await local.run()
  expect(local.api.requests[0]).toMatchObject({ model: 'small', temperature: 0 })
  expect(JSON.stringify(local.api.requests[0].headers)).not.toMatch(/private|authorization/)
  const other = await testAgent([DONE], { chat: { keyVariable: 'OTHER_KEY' } })
  await other.run()
  expect(other.api.requests[0].headers.authorization).toBe('Bearer sk-2')
})
