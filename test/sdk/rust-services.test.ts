import { once } from 'node:events'
import { createServer } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { stage } from './probe.ts'

const GRANT = ['env:COLOUR', 'context:read:board', 'context:write:board', 'admin:read', 'admin:restart']

async function start(...grant) {
  const staged = await stage({ language: 'rust' })
  await staged.host.load('test/plugins/services-rust', { grant: [...GRANT, ...grant], env: { COLOUR: 'red' } })
  return staged
}

test.each([
  ['kv', null, null],
  ['fs', null, null],
  ['job', null, null],
  ['context', null, null],
  ['env', 'COLOUR', ['red', { COLOUR: 'red' }]],
  ['admin', 'probe', ['services', 'probe']],
])('the module %s agrees with the host', async (name, input, output) => {
  const { host, load } = await start()
  await load('probe')
  expect(await host.call(`services.${name}`, input)).toEqual(output)
})

test('so do the log, the clock and the context of a call', async () => {
  const { host, logs } = await start()
  const progress = []
  const before = Date.now()
  const options = { values: { user: 'Ada' }, onProgress: (update) => progress.push(update) }
  expect((await host.call('services.basics', null, options)) - before).toBeGreaterThan(-1000)
  expect(progress).toEqual(['half'])
  expect(logs).toMatchObject([
    { level: 'warn', message: 'Plain' },
    { level: 'info', message: 'With fields', fields: { n: 1 } },
  ])
})

test('so do timers', async () => {
  const { host } = await start()
  const rings = []
  host.on('services.rang', ({ payload }) => rings.push(payload))
  await host.call('services.timer')
  await expect.poll(() => rings.slice(0, 2), { timeout: 20_000 }).toEqual(['once', 'every'])
})

test('so does http', async () => {
  const server = createServer((request, response) => {
    request.pipe(response.setHeader('content-type', request.headers['content-type'] ?? 'text/plain'))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const address = `127.0.0.1:${server.address().port}`
  const { host } = await start(`net:${address}`)
  expect(await host.call('services.http', `http://${address}/`)).toBe(null)
})
