// A local chat API that keeps DeepSeek's rules, and sends its streams as awkwardly as a network may.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { setImmediate, setTimeout } from 'node:timers/promises'
import { onTestFinished } from 'vitest'

function brokenRule({ model, stream, tools = [], tool_choice, messages }) {
  if (!model || stream !== true) return 'model and stream are required'
  if (tool_choice) return 'tool_choice cannot be forced while thinking'
  const names = tools.map((tool) => tool.function.name)
  if (names.some((name) => !/^[\w-]{1,64}$/.test(name)) || new Set(names).size < names.length) return 'bad tool names'
  if (tools.some((tool) => tool.function.parameters.type !== 'object')) return 'parameters must be an object'
  let open = []
  for (const message of messages) {
    if (typeof message.content !== 'string' || !message.content.isWellFormed()) return 'content must be a string'
    if (message.role === 'tool') {
      if (open.shift() !== message.tool_call_id) return 'a result must answer the next open call'
    } else if (open.length) return 'each call needs a result'
    if (message.role !== 'assistant') continue
    if (tools.length && typeof message.reasoning_content !== 'string') return 'reasoning_content must be passed back'
    open = (message.tool_calls ?? []).map(({ id }) => id)
    if (open.includes('') || new Set(open).size < open.length) return 'bad call ids'
  }
  return open.length || messages.at(-1).role === 'assistant' ? 'the model cannot reply to this' : undefined
}

const halves = (text) => [[...text].slice(0, text.length >> 1).join(''), [...text].slice(text.length >> 1).join('')]

function eventsOf({ text = '', reasoning, calls = [], finish, id, usage }, serial) {
  const spelt = calls.map(([name, input = {}]) => [name, typeof input === 'string' ? input : JSON.stringify(input)])
  const deltas = [
    { role: 'assistant', content: null },
    ...(reasoning ? halves(reasoning).map((part) => ({ content: null, reasoning_content: part })) : []),
    ...halves(text).map((content) => ({ content })),
    ...spelt.map(([name], index) => ({ tool_calls: [{ index, id: id ?? `c${serial}_${index}`, function: { name } }] })),
    // The fragments of several calls are interleaved, and the later ones have no id.
    ...[0, 1].flatMap((half) =>
      spelt.map(([, input], index) => ({
        tool_calls: [{ index, id: half ? null : '', function: { arguments: halves(input)[half] } }],
      })),
    ),
  ]
  const chunks = [
    ...deltas.map((delta) => ({ choices: [{ delta, finish_reason: null }], usage: null })),
    { choices: [{ delta: {}, finish_reason: finish ?? (calls.length ? 'tool_calls' : 'stop') }] },
    { choices: [], usage },
  ]
  return [': keep-alive\n\n', ...chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`), 'data: [DONE]\n\n']
}

/**
 * `script` is a list of replies, or a function of the request. A reply is `{ text, reasoning, calls: [[name, input]] }`,
 * or `{ status, headers, message }`. It may also have `split` (bytes at a time), `cut`, `reset` or `stall` (after so
 * many events), and `idle` (milliseconds of keep-alive comments first).
 */
export async function chatApi(script) {
  const requests = []
  const rejected = []
  let previous = ''
  const server = createServer(async (request, response) => {
    const body = await json(request)
    const serial = requests.push({ ...body, headers: request.headers, at: performance.now() })
    const broken = request.url === '/v1/chat/completions' ? brokenRule(body) : 'no such path'
    if (broken) rejected.push(broken)
    const planned = broken ? undefined : await (Array.isArray(script) ? script[serial - 1] : script(body))
    const reply = planned ?? { status: 400, message: broken ?? 'the script has ended' }
    if (reply.status) {
      response.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers })
      return response.end(JSON.stringify({ error: { message: reply.message ?? 'no' } }))
    }
    // As in a real cache, only a request that begins with the bytes of the last one hits.
    const prompt = JSON.stringify([body.tools, body.messages]).slice(0, -2)
    const [input, cached] = [prompt.length >> 2, prompt.startsWith(previous) ? previous.length >> 2 : 0]
    previous = prompt
    const usage = { prompt_tokens: input, completion_tokens: 10, prompt_cache_hit_tokens: cached }
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    for (let waited = 0; waited < reply.idle; waited += 50) response.write(await setTimeout(50, ': keep-alive\n\n'))
    const bytes = Buffer.from(
      eventsOf({ usage, ...reply }, serial)
        .slice(0, reply.cut ?? reply.reset ?? reply.stall)
        .join(''),
    )
    const size = reply.split ?? 199
    for (let at = 0; at < bytes.length; at += size) response.write(await setImmediate(bytes.subarray(at, at + size)))
    if (reply.reset) response.write('', () => response.destroy())
    else if (!reply.stall) response.end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return { url: `http://127.0.0.1:${server.address().port}/v1`, requests, rejected }
}
