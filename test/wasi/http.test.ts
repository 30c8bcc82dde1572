import { once } from 'node:events'
import { createServer } from 'node:http'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { PLACEMENTS, testHost, WAITING } from '../support/host.ts'
import { wasiFolder } from './guests.ts'

async function serve() {
  const seen = { requests: 0, hangUps: 0 }
  const server = createServer(async (request, response) => {
    seen.requests++
    let length = 0
    for await (const chunk of request) length += chunk.length
    response.writeHead(201, { 'x-reply': request.headers['x-tag'] })
    if (request.url === '/endless') response.on('close', () => seen.hangUps++).write('.')
    else response.end(request.url === '/long' ? 'x'.repeat(300_000) : `${request.method} ${request.url} ${length}`)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return { seen, authority: `127.0.0.1:${server.address().port}` }
}

async function client(placement, { declared = true, granted = true, instances = 'single' } = {}) {
  const [host, { seen, authority }] = await Promise.all([testHost(), serve()])
  const net = [`net:${authority}`]
  await host.load(wasiFolder('rust', { permissions: declared ? net : [], instances }), {
    placement,
    grant: granted ? net : [],
  })
  return { seen, authority, fetch: (request) => host.call('wasi.fetch', { authority, path: '/', ...request }) }
}

describe.each(WAITING)('HTTP through WASI in the %s placement', { timeout: 60_000 }, (placement) => {
  test.each([
    [false, false, 'ErrorCode::HttpRequestDenied', 0],
    [true, false, 'ErrorCode::HttpRequestDenied', 0],
    [false, true, 'ErrorCode::HttpRequestDenied', 0],
    [true, true, '201 a, b GET / 0', 1],
  ])('declared: %s, granted: %s', async (declared, granted, told, requests) => {
    const { seen, fetch } = await client(placement, { declared, granted })
    expect([await fetch(), seen.requests]).toEqual([told, requests])
  })

  test('bodies go both ways in pieces', async () => {
    const { fetch } = await client(placement)
    expect(await fetch({ path: '/a?b=c', post: 300 })).toBe('201 a, b POST /a?b=c 307200')
    expect(await fetch({ path: '/long' })).toBe(`201 a, b ${'x'.repeat(300_000)}`)
  })

  test('a request that is malformed, unfinished or too large is never sent', async () => {
    const { seen, authority, fetch } = await client(placement)
    expect(await fetch({ authority: `user@${authority}` })).toBe('bad authority')
    expect(await fetch({ path: '0/' })).toBe('bad path')
    expect(await fetch({ post: 1, fault: 'drop' })).toBe('ErrorCode::HttpProtocolError')
    expect(await fetch({ post: 17 * 1024 })).toMatch(/^ErrorCode::HttpRequestBodySize/)
    await expect(fetch({ fault: 'forget' })).rejects.toThrow('a request that it has not finished')
    expect(seen.requests).toBe(0)
  })

  test('a response that a per-call guest leaves open is closed', async () => {
    const { seen, fetch } = await client(placement, { instances: 'per-call' })
    for (let round = 0; round < 3; round++) expect(await fetch({ path: '/endless', fault: 'leak' })).toBe('201')
    await vi.waitFor(() => expect(seen.hangUps).toBe(3), 20_000)
  })
})

test('a guest that cannot wait is told so', async () => {
  const { seen, fetch } = await client('sync')
  expect([await fetch(), seen.requests]).toEqual([expect.stringMatching(/InternalError.*wait/), 0])
})

test('headers are checked', async () => {
  const host = await testHost()
  await host.load(wasiFolder('rust'))
  for (const [name, value, told] of [
    ['Accept', 'text/plain; é', 'Ok(())'],
    ['two words', 'a', 'Err(HeaderError::InvalidSyntax)'],
    ['a', 'b\r\nc: d', 'Err(HeaderError::InvalidSyntax)'],
    ['Host', 'a', 'Err(HeaderError::Forbidden)'],
    ['transfer-encoding', 'chunked', 'Err(HeaderError::Forbidden)'],
  ]) {
    expect([name, await host.call('wasi.header', [name, value])]).toEqual([name, told])
  }
  await expect(host.call('wasi.header', ['a', 'x'.repeat(70_000)])).rejects.toMatchObject({ code: 'too-large' })
})

test.each(PLACEMENTS)('sockets link and are denied in the %s placement', async (placement) => {
  const host = await testHost()
  await host.load(wasiFolder('rust'), { placement })
  expect(await host.call('wasi.socket')).toEqual(['access-denied', 'access-denied', 'access-denied'])
})
