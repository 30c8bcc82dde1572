import { randomBytes } from 'node:crypto'
import { createServer } from 'node:net'
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { heard, WAITING } from '../support/host.ts'
import { guestIn, guestWith, serverWith } from './plugin.ts'

const text = (bytes) => Buffer.from(bytes).toString()
const greet = (_, response) => response.end('hello')
const hold = (_, response) => response.write('a')
const redirect = (status, location) => (_, response) => response.writeHead(status, { location }).end()

test.each(WAITING)('a request and its response cross whole in the %s placement', async (placement) => {
  const server = await serverWith((_, response, body) => response.writeHead(201, { 'X-Two': ['a', 'b'] }).end(body))
  const use = await guestWith([server.net], { placement })
  const headers = { 'X-Mine': '1', Host: 'other.example', 'Content-Length': '1', 'Transfer-Encoding': 'chunked' }
  const response = await use('http.fetch', { url: `${server.url}/a?b#c`, method: 'put', headers, body: 'é' })
  expect(response).toMatchObject({ status: 201, headers: { 'x-two': 'a, b' }, url: `${server.url}/a?b` })
  expect(text(response.body)).toBe('é')
  expect(server.seen).toMatchObject([{ method: 'PUT', headers: { 'x-mine': '1', host: `127.0.0.1:${server.port}` } }])
})

test('what is not a plain request is refused before anything is sent', async () => {
  const { url, net, seen, port } = await serverWith(greet)
  const use = await guestWith([net])
  for (const [code, input] of [
    ['invalid-input', { url: 'no url' }],
    ['invalid-input', { url: `ftp://127.0.0.1:${port}` }],
    ['invalid-input', { url: `http://a:b@127.0.0.1:${port}` }],
    ['invalid-input', { url, method: 'CONNECT' }],
    ['invalid-input', { url, method: 'GET / HTTP/1.1\r\n' }],
    ['invalid-input', { url, headers: { a: 'b\r\nc: d' } }],
    ['invalid-input', { url, headers: { 'a b': 'c' } }],
    ['too-large', { url, headers: { a: 'b'.repeat(70_000) } }],
  ]) {
    await expect(use('http.fetch', input)).rejects.toMatchObject({ code })
  }
  const sync = await guestIn(use.host, 'quick', [net], { placement: 'sync' })
  await expect(sync('http.fetch', { url })).rejects.toMatchObject({ code: 'unavailable' })
  expect(seen).toEqual([])
})

test('grants are checked again after a redirect', async () => {
  const other = await serverWith(greet)
  const server = await serverWith(redirect(302, other.url))
  const use = await guestWith([server.net])
  await expect(use('http.fetch', { url: server.url })).rejects.toMatchObject({ details: { need: other.net } })
  expect(other.seen).toEqual([])
})

test.each([
  [301, 'GET', ''],
  [303, 'GET', ''],
  [307, 'POST', 'form'],
])('a %i to another origin becomes a %s with no credentials', async (status, method, body) => {
  const other = await serverWith(greet)
  const server = await serverWith((request, response) =>
    redirect(request.url === '/' ? 308 : status, request.url === '/' ? '/same' : other.url)(request, response),
  )
  const use = await guestWith([server.net, other.net])
  const headers = { authorization: 'mine', cookie: 'mine', 'x-api-key': 'mine', accept: 'text/plain' }
  expect((await use('http.fetch', { url: server.url, method: 'POST', headers, body: 'form' })).url).toBe(
    `${other.url}/`,
  )
  expect(server.seen[1]).toMatchObject({ url: '/same', headers })
  expect(other.seen).toMatchObject([{ method, body, headers: { accept: 'text/plain' } }])
  expect(Object.values(other.seen[0].headers)).not.toContain('mine')
})

test.each([
  ['too-many-redirects', redirect(302, '/')],
  ['bad-redirect', redirect(302, 'data:,hello')],
  ['bad-encoding', (_, response) => response.writeHead(200, { 'content-encoding': 'gzip, gzip' }).end('x')],
  ['Z_DATA_ERROR', (_, response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end('plain')],
  ['UND_ERR_SOCKET', (request) => request.socket.destroy()],
])('a server that misbehaves gives %s', async (code, handle) => {
  const { url, net } = await serverWith(handle)
  await expect((await guestWith([net]))('http.fetch', { url })).rejects.toMatchObject({
    code: 'failed',
    details: { code },
  })
})

test('a name for loopback needs the address granted too, even while another plugin is connected', async () => {
  const { port, net, seen } = await serverWith(greet)
  const [url, name] = [`http://localhost:${port}`, `net:localhost:${port}`]
  const trusted = await guestWith([name], { grant: [name, net] })
  const denials = heard(trusted.host, 'plugin.denied')
  expect(text((await trusted('http.fetch', { url })).body)).toBe('hello')
  const other = await guestIn(trusted.host, 'other', [name])
  const { message } = await other('http.fetch', { url }).catch((fault) => fault)
  expect(message).toContain(`127.0.0.1 is not a public address.\nIf that is meant, also grant ${net}.`)
  await expect.poll(() => denials.map(({ payload }) => payload.plugin)).toEqual(['other'])
  expect(seen).toHaveLength(1)
})

test('a reserved port is closed by every spelling and by redirect, until it is released', async () => {
  const ours = await serverWith(greet)
  const server = await serverWith(redirect(307, ours.url))
  const { port } = ours
  const use = await guestWith([ours.net, server.net, `net:localhost:${port}`, `net:[::ffff:7f00:1]:${port}`])
  await use('http.fetch', { url: ours.url })
  const release = use.host.reservePort(port)
  const spellings = ['127.0.0.1', 'localhost', '2130706433', '[::ffff:127.0.0.1]'].map(
    (host) => `http://${host}:${port}`,
  )
  for (const url of [...spellings, server.url]) {
    await expect(use('http.fetch', { url })).rejects.toMatchObject({ message: expect.stringContaining("host's own") })
  }
  expect(ours.seen).toHaveLength(1)
  release()
  expect((await use('http.fetch', { url: ours.url })).status).toBe(200)
})

test.each([
  ['gzip', gzipSync],
  ['deflate', deflateSync],
  ['br', brotliCompressSync],
])('%s is decompressed, and limited after that', async (coding, compress) => {
  const { url, net } = await serverWith((request, response) =>
    response.writeHead(200, { 'content-encoding': coding }).end(compress(Buffer.alloc(Number(request.url.slice(1))))),
  )
  const use = await guestWith([net], { limits: { httpBody: 100_000 } })
  const { body, headers } = await use('http.fetch', { url: `${url}/100000` })
  expect([body.length, headers['content-encoding']]).toEqual([100_000, undefined])
  await expect(use('http.fetch', { url: `${url}/100001` })).rejects.toMatchObject({ details: { limit: 'httpBody' } })
})

test.each([
  ['httpSilence', 'sends nothing', () => {}],
  ['httpSilence', 'stops halfway', hold],
  [
    'httpTimeout',
    'drips',
    (_, response) => {
      const timer = setInterval(() => response.write('a'), 10)
      response.on('close', () => clearInterval(timer))
    },
  ],
])('%s ends a request whose server %s', async (limit, _, handle) => {
  const { url, net } = await serverWith(handle)
  const use = await guestWith([net], { limits: { [limit]: '100ms' } })
  await expect(use('http.fetch', { url })).rejects.toMatchObject({ code: 'timeout', details: { limit } })
})

test('httpConnect ends a handshake that is never answered', async () => {
  const server = createServer((socket) => socket.resume())
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  const address = `127.0.0.1:${server.address().port}`
  const use = await guestWith([`net:${address}`], { limits: { httpConnect: '100ms' } })
  const fetched = use('http.fetch', { url: `https://${address}` }).finally(() => server.close())
  await expect(fetched).rejects.toMatchObject({ code: 'timeout', details: { limit: 'httpConnect' } })
})

test.each(WAITING.flatMap((placement) => [2 ** 20 - 1, 2 ** 20, 5e6].map((size) => [size, placement])))(
  'a body of %i bytes crosses whole in the %s placement, beside what middleware has changed',
  async (size, placement) => {
    const sent = randomBytes(size)
    const { url, net } = await serverWith((_, response) => response.end(sent))
    const use = await guestWith([net], { placement })
    use.host.intercept('provide', async (call, next) => {
      const value = await next(call)
      return call.capability === 'http.fetch' ? Object.assign(value, { status: 203, note: 'é' }) : value
    })
    const { body, ...head } = await use('http.fetch', { url })
    expect([head, sent.equals(body)]).toMatchObject([{ status: 203, note: 'é', url: `${url}/` }, true])
  },
)

test('a body too large for one value is read in pieces, by its own plugin alone', async () => {
  const { url, net } = await serverWith((_, response) => response.end(Buffer.alloc(2 ** 24, 7)))
  const use = await guestWith([net])
  await expect(use('http.fetch', { url })).rejects.toMatchObject({ message: expect.stringContaining('stream: true') })
  const { stream } = await use('http.fetch', { url, stream: true })
  await expect((await guestIn(use.host, 'other', [net]))('http.read', { stream })).rejects.toMatchObject({
    code: 'not-found',
  })
  let length = 0
  for (let piece = []; piece; piece = await use('http.read', { stream })) length += piece.length
  expect(length).toBe(2 ** 24)
})

test('a socket is let go when its call runs out of time, its stream is closed, or its plugin stops', async () => {
  const { url, net, seen } = await serverWith(hold)
  const use = await guestWith([net])
  const open = () => seen.filter(({ socket }) => !socket.destroyed).length
  await expect(use('http.fetch', { url }, { limits: { timeout: '200ms' } })).rejects.toMatchObject({ code: 'timeout' })
  await expect.poll(open).toBe(0)
  const streams = []
  for (let n = 0; n < 64; n++) streams.push((await use('http.fetch', { url, stream: true })).stream)
  await expect(use('http.fetch', { url })).rejects.toMatchObject({ code: 'overloaded' })
  await use('http.close', { stream: streams[0] })
  await expect.poll(open).toBe(63)
  await use.plugin.stop()
  await expect.poll(open).toBe(0)
})

test('a stream goes with the call that opened it, if that is stopped', async () => {
  const { url, net, seen } = await serverWith(hold)
  const { plugin } = await guestWith([net])
  const calls = [
    { capability: 'http.fetch', input: { url, stream: true } },
    { capability: 'timer.sleep', input: { ms: 60_000 } },
  ]
  await expect(plugin.call('shop.parallel', { calls }, { limits: { timeout: 500 } })).rejects.toMatchObject({
    code: 'timeout',
  })
  await expect.poll(() => seen.filter(({ socket }) => !socket.destroyed)).toEqual([])
})
