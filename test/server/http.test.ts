import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { request } from 'node:http'
import { connect } from 'node:net'
import { trace } from '@opentelemetry/api'
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base'
import Ajv from 'ajv/dist/2020.js'
import { pack, unpack } from 'msgpackr'
import { expect, onTestFinished, test, vi } from 'vitest'
import { mortise } from '../cli/mortise.ts'
import { heard, probeFolder, ROOT } from '../support/host.ts'
import { CALL_TOKEN, gate, serving } from './serving.ts'

const ECHO = `${ROOT}test/plugins/echo`
const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736'
const traceparent = `00-${TRACE}-00f067aa0ba902b7-01`

test('a call is answered as tryCall answers, with a status for its fault', async () => {
  const { host, send } = await serving()
  await host.load(ECHO)
  await host.load(probeFolder('shop'), { limits: { fuel: 1e7 } })
  const cases = [
    ['echo.echo', '{"data": {"$bytes": "AQI="}}', 200, { value: { data: { $bytes: 'AQI=' } } }],
    ['shop/shop.echo', '\ufeff9007199254740993\r\n', 200, { value: { $int: '9007199254740993' } }],
    ['shop.echo', undefined, 200, { value: null }],
    ['echo.echo', '{"data": 1}', 400, { fault: { code: 'invalid-input' } }],
    ['shop.echo', '{', 400, { fault: { code: 'invalid-input' } }],
    ['shop.echo', Uint8Array.of(0x22, 0xff, 0x22), 400, { fault: { code: 'invalid-input' } }],
    ['shop.echo', '['.repeat(500), 413, { fault: { code: 'too-large' } }],
    ['shop.ecko', '1', 404, { fault: { message: expect.stringContaining('shop.echo') } }],
    ['clock.now', undefined, 404, { fault: { code: 'not-found' } }],
    ['admin.stats', undefined, 404, { fault: { code: 'not-found' } }],
    ['shop.fail', '{"code": "no", "message": "No"}', 422, { fault: { code: 'failed' } }],
    ['shop.spin?fuel=1e12', '{}', 500, { fault: { code: 'out-of-fuel' } }],
  ]
  for (const [id, body, status, outcome] of cases) {
    const response = await send('POST', `/call/${id}`, { body, token: CALL_TOKEN })
    const expected = { ok: status === 200, ...outcome, usage: { fuel: expect.any(Number) } }
    expect([id, response.status, await response.json()]).toMatchObject([id, status, expected])
  }
})

test('MessagePack goes both ways, as deep as a value may be', async () => {
  const { host, send } = await serving()
  await host.use({ name: 'own', version: '1.0.0', start: (ctx) => ctx.provide('own.echo', (input) => input) })
  const headers = { 'content-type': 'application/msgpack' }
  const call = async (id, body) => unpack(await (await send('POST', `/call/${id}`, { headers, body })).bytes())
  const deep = Array.from({ length: 128 }).reduce((inner) => [inner], 1)
  expect(await call('own.echo', pack(deep))).toMatchObject({ ok: true, value: deep })
  expect(await call('own.none', pack(1))).toMatchObject({ ok: false, fault: { code: 'not-found' } })
  const asJson = { headers: { ...headers, accept: 'application/json' }, body: pack(Buffer.of(1)) }
  expect((await (await send('POST', '/call/own.echo', asJson)).json()).value).toEqual({ $bytes: 'AQ==' })
})

test('every route but health and the static files refuses a request without its token', async () => {
  const { server, send } = await serving()
  const open = []
  for (const { method, path, right } of server.routes) {
    const status = async (token) => {
      const response = await send(method, path.replace(/:\w+(\{.*\})?/g, 'x'), { token })
      await response.body?.cancel()
      return response.status
    }
    if ((await status(null)) !== 401) open.push(path)
    else expect([path, await status(`${server.token}x`), await status(server.token.slice(1))]).toEqual([path, 401, 401])
    expect([path, (await status(CALL_TOKEN)) === 403]).toEqual([path, right === 'admin'])
  }
  const files = ['', '/', '/main.js', '/style.css', '/icon.svg'].map((name) => `/console${name}`)
  expect(open).toEqual(['/health', '/health/ready', '/', ...files])
  expect((await send('GET', '/nothing', { token: null })).status).toBe(401)
  expect((await send('GET', '/call/x')).headers.get('allow')).toBe('POST')
})

test.each([
  [{ host: 'localhost:1' }, 200],
  [{ host: 'Plugins.Example.com' }, 200],
  [{ host: 'other.example.com' }, 403],
  [{ host: '127.0.0.1.example.com' }, 403],
  [{ host: 'localhost:1', origin: 'http://localhost:1' }, 200],
  [{ host: 'localhost:1', origin: 'http://localhost:2' }, 403],
  [{ origin: 'https://plugins.example.com' }, 200],
  [{ origin: 'null' }, 403],
])('the headers %j get %i', async (headers, status) => {
  const { server } = await serving({ allowHosts: ['plugins.example.com'] })
  const options = { headers: { authorization: `Bearer ${server.token}`, ...headers }, agent: false }
  const response = await new Promise((resolve) => request(`${server.url}/capabilities`, options, resolve).end())
  expect(response.resume().statusCode).toBe(status)
})

test('bodies are bounded, whether or not they say how long they are', async () => {
  const { host, server, send } = await serving()
  await host.load(probeFolder('shop'))
  const statusOf = (headers, write) =>
    new Promise((resolve) => {
      const options = { method: 'POST', agent: false, headers: { authorization: `Bearer ${server.token}`, ...headers } }
      const pending = request(`${server.url}/call/shop.echo`, options, ({ statusCode }) => resolve(statusCode))
      onTestFinished(() => pending.destroy())
      pending.on('error', () => {}).write(write)
    })
  expect(await statusOf({ 'content-length': 25 * 2 ** 20 }, '"')).toBe(413)
  expect(await statusOf({}, Buffer.alloc(25 * 2 ** 20))).toBe(413)
  const pieces = ReadableStream.from(['"a', 'b'.repeat(5000), 'c"'].map((text) => Buffer.from(text)))
  const streamed = await send('POST', '/call/shop.echo', { body: pieces, duplex: 'half' })
  expect((await streamed.json()).value).toBe(`a${'b'.repeat(5000)}c`)
  const slow = Array.from({ length: 5 }, () => statusOf({ 'content-length': 24 * 2 ** 20 }, '"'))
  expect(await Promise.race(slow)).toBe(429)
})

test('bodies that are begun hold their room, and give it back when their callers hang up', async () => {
  const { host, server, ask } = await serving()
  await host.load(probeFolder('shop'))
  const headers = { authorization: `Bearer ${server.token}`, 'content-length': 24 * 2 ** 20, expect: '100-continue' }
  const begun = [1, 2, 3, 4].map(() =>
    request(`${server.url}/call/shop.echo`, { method: 'POST', agent: false, headers }),
  )
  const comesTo = (status) =>
    vi.waitFor(async () => expect((await ask('POST', '/call/shop.echo', 1))[0]).toBe(status), 10_000)
  for (const one of begun) one.on('error', () => {}).write('[')
  await Promise.all(begun.map((one) => once(one, 'continue')))
  await comesTo(429)
  for (const one of begun) one.destroy()
  await comesTo(200)
})

test('a full queue is refused at once, and a caller that hangs up cancels its call', async () => {
  const { host, send } = await serving()
  const { signals } = await gate(host, { concurrency: 1, queue: 1 })
  const leave = new AbortController()
  const calls = [1, 2, 3].map(() => send('POST', '/call/gate.wait', { signal: leave.signal }).catch(() => {}))
  const refused = await Promise.race(calls)
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([429, '1'])
  leave.abort()
  await vi.waitFor(() => expect(signals[0].aborted).toBe(true), 10_000)
})

test('a crowd of new connections does not come in one for each turn of a busy plugin', async () => {
  const { host, server } = await serving()
  let turns = 0
  const outlastTurn = () => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5)
    turns++
  }
  const start = (ctx) => ctx.provide('busy.work', async () => outlastTurn())
  await host.use({ name: 'busy', version: '1.0.0', start }, { limits: { concurrency: 1 } })
  const waiting = Array.from({ length: 500 }, () => new AbortController())
  for (const { signal } of waiting) host.tryCall('busy.work', null, { signal })
  const visit = () => once(connect(new URL(server.url).port, '127.0.0.1').end().resume(), 'close')
  await Promise.all(Array.from({ length: 200 }, visit))
  for (const call of waiting) call.abort()
  expect(turns).toBeGreaterThan(0)
  expect(turns).toBeLessThan(150)
})

test('closing answers what is under way, and ends streams', async () => {
  const { host, server, send, ask } = await serving()
  const { signals, open } = await gate(host)
  const stream = await send('GET', '/events')
  const call = ask('POST', '/call/gate.wait')
  await vi.waitFor(() => expect(signals).toHaveLength(1), 10_000)
  const closed = server.close()
  await stream.text()
  open('done')
  expect(await call).toMatchObject([200, { value: 'done' }])
  await closed
})

test("events go in and out, and the host's own are for the administrator", async () => {
  const { host, server, send, ask } = await serving()
  const tasks = heard(host, 'task.*')
  const streams = [
    await send('GET', '/events', { token: CALL_TOKEN }),
    await send('GET', '/events?topic=plugin.started'),
  ]
  await host.load(probeFolder('shop'))
  const [status, { id }] = await ask('POST', '/events/task.done', 'a\n\ndata: b', { headers: { traceparent } })
  expect([status, tasks]).toMatchObject([202, [{ id, traceId: TRACE, payload: 'a\n\ndata: b' }]])
  expect(await host.dispatch('price.quote')).toEqual([])
  expect((await ask('POST', '/events/plugin.crashed'))[0]).toBe(403)
  expect((await send('GET', '/events?topic=log.*', { token: CALL_TOKEN })).status).toBe(403)
  await server.close()
  const topics = async (stream) =>
    Array.from((await stream.text()).matchAll(/^data: (.*)$/gm), ([, data]) => JSON.parse(data).topic)
  expect(await Promise.all(streams.map(topics))).toEqual([['task.done', 'price.quote'], ['plugin.started']])
})

test("a quiet stream is kept open within Bun's 10 s, which it counts in steps of 4", async () => {
  const { send } = await serving()
  const reader = (await send('GET', '/events')).body.pipeThrough(new TextDecoderStream()).getReader()
  await reader.read()
  const start = performance.now()
  expect((await reader.read()).value).toBe(':\n\n')
  expect(performance.now() - start).toBeLessThan(8000)
  await reader.cancel()
}, 30_000)

test('a reader that falls behind loses events, and is told how many', async () => {
  const { host, send } = await serving()
  const stream = await send('GET', '/events')
  for (let count = 0; count < 100; count++) host.emit('big.one', 'x'.repeat(100_000))
  let text = ''
  for await (const piece of stream.body.pipeThrough(new TextDecoderStream())) {
    text += piece
    if (/"count":\d+\}/.test(text)) break
  }
  expect(text.match(/big\.one/g).length + Number(/"count":(\d+)/.exec(text)[1])).toBe(100)
})

test('plugins are loaded, configured, stopped, started, reloaded and unloaded', async () => {
  const { ask } = await serving()
  const config = { type: 'object', properties: { keep: { type: 'integer', default: 1 } } }
  const path = probeFolder('shop', { config, permissions: ['kv', 'env:A', 'env:B'] })
  const steps = [
    ['POST', '/plugins', { path, limits: { fuel: 1 } }, 400, {}],
    ['POST', '/plugins', { path: `${path}/missing` }, 422, { fault: { code: 'invalid-plugin' } }],
    ['POST', '/plugins', { path, grant: ['env:A'] }, 200, { missing: ['env:B'], config: { keep: 1 } }],
    ['PUT', '/plugins/shop/config', { keep: 'x' }, 400, {}],
    ['PUT', '/plugins/shop/config', { keep: 2 }, 200, { configVersion: 2 }],
    ['POST', '/call/shop.count', null, 200, { value: 1 }],
    ['POST', '/plugins/shop/reload', undefined, 200, { config: { keep: 2 }, granted: ['env:A'] }],
    ['POST', '/call/shop.count', null, 200, { value: 2 }],
    ['POST', '/plugins/shop/stop', undefined, 200, { state: 'stopped' }],
    ['POST', '/call/shop.count', null, 503, {}],
    ['POST', '/plugins/shop/start', undefined, 200, { state: 'started' }],
    ['DELETE', '/plugins/shop', undefined, 200, null],
    ['GET', '/plugins/shop', undefined, 404, {}],
  ]
  for (const [method, route, value, ...answer] of steps) {
    expect([route, ...(await ask(method, route, value))]).toMatchObject([route, ...answer])
  }
})

test("a customer's file is uploaded, replaced and removed with its data", async () => {
  const { send, ask } = await serving({ load: { limits: { fuel: 1e7 } } })
  const packed = async (version, permissions) => {
    const folder = probeFolder('shop', { version, permissions })
    await mortise(['pack', folder])
    return readFileSync(`${folder}/shop.wasm`)
  }
  const [first, second] = await Promise.all([
    packed('1.0.0', ['kv', 'env:A']),
    packed('2.0.0', ['kv', 'env:A', 'env:B']),
  ])
  const upload = async (body, query = '') => {
    const response = await send('PUT', `/plugins/theirs${query}`, { body })
    return [response.status, await response.json()]
  }
  const kv = async (action, input) =>
    (await ask('POST', '/call/theirs/shop.call', { capability: `kv.${action}`, input }))[1].value.value

  expect(await upload(first, '?grant=env:A')).toMatchObject([200, { granted: ['env:A'], limits: { fuel: 1e7 } }])
  await kv('set', { key: 'a', value: 1 })
  expect(await upload('no plugin')).toMatchObject([422, { fault: { code: 'invalid-plugin' } }])
  expect(await upload(second)).toMatchObject([200, { version: '2.0.0', missing: ['env:B'], limits: { fuel: 1e7 } }])
  expect((await send('DELETE', '/plugins/theirs?purge=1')).status).toBe(400)
  await send('DELETE', '/plugins/theirs')
  await upload(first)
  expect(await kv('get', { key: 'a' })).toBe(1)
  await send('DELETE', '/plugins/theirs?purge=true')
  await upload(first)
  expect(await kv('get', { key: 'a' })).toBe(null)
})

test('no plugin reaches the port, even with a grant for it', async () => {
  const { host, server } = await serving()
  await host.load(probeFolder('shop', { permissions: [`net:${new URL(server.url).host}`] }), { grant: 'all' })
  const { fault } = await host.call('shop.call', { capability: 'http.fetch', input: { url: `${server.url}/health` } })
  expect(fault.code).toBe('denied')
})

test('the metrics count calls, and OpenAPI describes them as they are answered', async () => {
  const { host, send, ask } = await serving()
  await host.load(ECHO)
  const input = { $defs: { n: { type: 'integer' } }, type: 'array', items: { $ref: '#/$defs/n' } }
  await host.load(probeFolder('shop', { capabilities: [{ id: 'shop.echo', input }] }), { as: 'theirs' })
  const [, good] = await ask('POST', '/call/echo.echo', { data: { $bytes: 'AQ==' } })
  const [, bad] = await ask('POST', '/call/echo.echo', {})
  const metrics = await (await send('GET', '/metrics')).text()
  const labels = 'plugin="echo",capability="echo.echo"'
  expect(metrics).toContain(`mortise_calls_total{${labels}} 2\n`)
  expect(metrics).toContain(`mortise_faults_total{${labels},code="invalid-input"} 1\n`)
  expect(metrics).toContain(`mortise_call_seconds_bucket{${labels},le="+Inf"} 1\n`)

  const [, { paths, components }] = await ask('GET', '/openapi.json')
  const holds = ({ content }, value) =>
    new Ajv({ strict: false }).validate({ components, ...content['application/json'].schema }, value)
  const { responses } = paths['/call/echo.echo'].post
  const { requestBody } = paths['/call/theirs/shop.echo'].post
  expect([holds(responses[200], good), holds(responses.default, bad), holds(requestBody, [1])]).toEqual([
    true,
    true,
    true,
  ])
  expect([holds(responses[200], bad), holds(requestBody, ['1'])]).toEqual([false, false])
})

test("spans go to OpenTelemetry, under the caller's own", async () => {
  const exporter = new InMemorySpanExporter()
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }))
  onTestFinished(() => trace.disable())
  const { host, ask } = await serving()
  await host.load(probeFolder('shop'))
  const context = (traceparent) =>
    ask('POST', '/call/shop.call', { capability: 'call.context' }, { headers: { traceparent } })
  expect((await context(traceparent))[1].value.value.traceId).toBe(TRACE)
  const [inner, outer] = exporter.getFinishedSpans().slice(-2)
  expect([inner.name, inner.parentSpanContext.spanId]).toEqual(['call.context', outer.spanContext().spanId])
  expect([outer.spanContext().traceId, outer.parentSpanContext.spanId]).toEqual([TRACE, '00f067aa0ba902b7'])
  expect(outer.attributes['mortise.fuel']).toBeGreaterThan(0)
  expect((await context(`${traceparent}-more`))[1].value.value.traceId).not.toBe(TRACE)
})
