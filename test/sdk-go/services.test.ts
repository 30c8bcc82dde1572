import { once } from 'node:events'
import { createServer } from 'node:http'
import { afterAll, expect, test } from 'vitest'
import { sharedHost } from './host.ts'

const server = createServer((request, response) => request.pipe(response.writeHead(201, { 'content-type': 'a/b' })))
await once(server.listen(0, '127.0.0.1'), 'listening')
afterAll(() => server.close().closeAllConnections())
const address = `127.0.0.1:${server.address().port}`

const logs = []
const host = await sharedHost({ onLog: (line) => logs.push(line) })
await host.load('test/plugins/services-go', {
  grant: [`net:${address}`, 'env:COLOUR', 'context:read:board', 'context:write:board', 'admin:read'],
  env: { COLOUR: 'red' },
})

test.each([
  ['admin', ['services']],
  ['basics', [3, 'services', { user: 'Ada' }]],
  ['context', ['conflict', true, 'services', 'one']],
  ['env', ['red', true, 'denied', { COLOUR: 'red' }]],
  ['files', [[{ name: 'data', writable: true }], [{ name: 'box', type: 'directory' }], 9, 'Jello wor', 'wo', 'ENOENT']],
  ['http', ['201 Created', 'a/b', 200_000]],
  ['job', ['pending', 7, 'failed']],
  ['kv', [false, { entries: [{ key: 'n/a', value: 1 }], more: true }, true, false]],
])('%s agrees with the host', async (name, told) => {
  expect(await host.call(`services.${name}`, `http://${address}/`, { values: { user: 'Ada' } })).toEqual(told)
})

test('so do the packages time, os and log/slog', async () => {
  expect(await host.call('services.os')).toEqual([true, 'red', 'hello', 'a'])
  expect(logs).toMatchObject([{ level: 'warn', message: 'Slept', fields: { ms: 5 } }])
})

test('so do timers', async () => {
  const rings = []
  host.on('services.rang', ({ payload }) => rings.push(payload))
  await host.call('services.timer')
  await expect.poll(() => rings.slice(0, 2), { timeout: 20_000 }).toEqual(['once', 'every'])
})
