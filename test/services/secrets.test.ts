import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { Redactor } from '../../host/services/http/redactor.ts'
import { Secrets } from '../../host/services/http/secrets.ts'
import { heard, testHost } from '../support/host.ts'
import { guestIn, serverWith } from './plugin.ts'

const KEY = 'Sk-51/"a b'
const headers = { authorization: 'Bearer {{secret:KEY}}' }
const text = (bytes) => Buffer.from(bytes).toString()

/** A plugin whose secret is bound to the first of the servers that it may reach. */
async function keeper([bound, ...others], options = {}) {
  const host = await testHost()
  const nets = [bound, ...others].map(({ net }) => net)
  const grant = [...nets, 'env:KEY', bound.net.replace('net:', 'secret:KEY@')]
  const events = heard(host, '*')
  const use = await guestIn(host, 'shop', [...nets, 'secret:KEY', 'env:KEY'], { grant, secrets: { KEY }, ...options })
  return Object.assign(use, { events })
}

test("a secret is filled into headers and the query: the call's, else the plugin's, else the variable", async () => {
  const server = await serverWith((_, response) => response.end())
  const query = `a={{secret:KEY}}&${new URLSearchParams({ b: '{{secret:KEY}}' })}`
  const input = { url: `${server.url}/?${query}`, method: 'POST', headers, body: '{{secret:KEY}}' }
  const [use, bare] = [await keeper([server]), await keeper([server], { secrets: {} })]
  await expect(bare('http.fetch', input)).rejects.toMatchObject({ code: 'not-found' })
  vi.stubEnv('KEY', 'from-env')
  await use('http.fetch', input, { secrets: { KEY: 'from-call' } })
  await use('http.fetch', input)
  await bare('http.fetch', input)
  await expect(bare('env.get', { name: 'KEY' })).rejects.toMatchObject({ code: 'denied' })
  expect(await bare('env.list')).toEqual({})
  vi.unstubAllEnvs()
  expect(server.seen).toMatchObject(
    ['from-call', KEY, 'from-env'].map((key) => ({
      url: `/?a=${encodeURIComponent(key)}&b=${encodeURIComponent(key)}`,
      headers: { authorization: `Bearer ${key}` },
      body: '{{secret:KEY}}',
    })),
  )
})

test('an echo is redacted: compressed, escaped, in a header, or in answer to a later request', async () => {
  const server = await serverWith((request, response) => {
    const body = `${KEY} ${JSON.stringify(KEY)} ${request.url}`
    response.writeHead(200, { 'x-echo': KEY, 'content-encoding': 'gzip' }).end(gzipSync(body))
  })
  const use = await keeper([server])
  const response = await use('http.fetch', { url: `${server.url}/?k={{secret:KEY}}` })
  expect(response).toMatchObject({ url: `${server.url}/?k=[redacted]`, headers: { 'x-echo': '[redacted]' } })
  expect(text(response.body)).toBe('[redacted] "[redacted]" /?k=[redacted]')
  const { stream } = await use('http.fetch', { url: server.url, stream: true })
  let later = ''
  for (let piece = []; piece; piece = await use('http.read', { stream })) later += text(piece)
  expect(later).toBe('[redacted] "[redacted]" /')
})

test('a secret reaches no other host, and no fault, event or log', async () => {
  const other = await serverWith((_, response) => response.end())
  const server = await serverWith((request, response) => {
    const places = {
      '/plain': `${other.url}/?k={{secret:KEY}}`,
      '/raw': `${other.url}/?k=${KEY}`,
      '/named': `http://sk-plain.invalid:${other.port}`,
    }
    response.writeHead(307, { location: places[request.url] ?? other.url + request.url }).end()
  })
  const use = await keeper([server, other])
  const faults = []
  for (const [code, input, secrets] of [
    ['denied', { url: other.url, headers }],
    ['denied', { url: `${other.url}/?k={{secret:KEY}}` }],
    ['denied', { url: `${server.url}/?k={{secret:KEY}}` }],
    ['denied', { url: `${server.url}/named`, headers }, { KEY: 'Sk-plain' }],
    ['denied', { url: `${server.url}/raw`, headers }],
    ['invalid-input', { url: server.url, headers }, { KEY: 'Sk-51\n' }],
  ]) {
    faults.push(await use('http.fetch', input, { secrets }).catch((fault) => fault))
    expect(faults.at(-1).code).toBe(code)
  }
  expect(other.seen).toEqual([])
  await use('http.fetch', { url: `${server.url}/plain`, headers: { ...headers, accept: '{{secret:KEY}}' } })
  const arrived = other.seen.map(({ url, headers }) => [url, headers])
  expect(arrived).toHaveLength(1)
  expect(JSON.stringify([arrived, faults, use.events, use.host.logs])).not.toMatch(/sk-(51|plain)/i)
})

test('a secret that is bound to a web host is not sent unencrypted', () => {
  const fill = (url, granted) => {
    const plugin = { kernel: { bus: { announce() {} } } }
    const from = { name: 'shop', plugin, options: {}, require() {}, grants: { granted, allows: () => true } }
    const request = { url: new URL(url), headers: new Map(Object.entries(headers)) }
    new Secrets({ from }, { KEY }).fill(request)
    return request.headers.get('authorization')
  }
  expect(() => fill('http://api.example', ['secret:KEY@api.example'])).toThrow('unencrypted')
  expect(() => fill('http://api.example:443', ['secret:KEY@api.example'])).toThrow('unencrypted')
  expect(fill('https://api.example', ['secret:KEY@api.example'])).toBe(`Bearer ${KEY}`)
  expect(fill('http://api.example', ['secret:KEY@api.example:80'])).toBe(`Bearer ${KEY}`)
})

test('redaction does not depend on where a body is cut', () => {
  const piece = fc.string({ unit: fc.constantFrom('a', 'b', 'é', '\n'), maxLength: 6 })
  const property = fc.property(piece.filter(Boolean), fc.array(piece, { maxLength: 12 }), (secret, pieces) => {
    const redactor = new Redactor([secret])
    const out = [...pieces.map((one) => redactor.push(Buffer.from(one))), redactor.push(null)]
    expect(text(Buffer.concat(out))).toBe(pieces.join('').replaceAll(secret, '[redacted]'))
  })
  fc.assert(property, { seed: 1, numRuns: 2000 })
})

test('what is held back tells nothing of a secret, and a whole line is not held back', () => {
  const passed = (sent) => new Redactor(['secret']).push(Buffer.from(sent)).length
  expect([passed('say secre'), passed('say other'), passed('data: sec\n')]).toEqual([4, 4, 10])
})
