import { once } from 'node:events'
import { expect, onTestFinished, test, vi } from 'vitest'
import { mortise, start } from '../cli/mortise.ts'
import { probeFolder, tempFolder } from '../support/host.ts'
import { serving } from './serving.ts'

async function started(args, env) {
  const { child, ended } = start(['serve', '--port', '0', '--data-dir', tempFolder(), ...args], { env })
  onTestFinished(() => child.kill('SIGKILL'))
  let notes = ''
  child.stderr
    .on('readable', () => {})
    .on('data', (piece) => {
      notes += piece
    })
  const url = String((await once(child.stdout, 'data'))[0]).trim()
  const send = async (path, token, input) => {
    const init = input && { method: 'POST', body: JSON.stringify(input) }
    return (await fetch(url + path, { headers: { authorization: `Bearer ${token}` }, ...init })).json()
  }
  return { child, ended, url, send, notes: () => notes }
}

test('mortise serve binds to loopback, and prints the tokens that it makes', async () => {
  const { url, send, notes } = await started(['plugins/markdown'], { MORTISE_TOKEN: '' })
  await vi.waitFor(() => expect(notes()).toContain('Calls only'), 10_000)
  const [token, callToken] = [/Token: +(\S+)/, /Calls only: (\S+)/].map((line) => line.exec(notes())[1])
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/)
  expect((await send('/call/markdown.render', callToken, { text: '# Hi' })).value).toBe('<h1>Hi</h1>\n')
  expect((await send('/plugins', callToken)).fault.code).toBe('denied')
  expect(await send('/plugins', token)).toMatchObject([{ name: 'markdown' }])
})

test('it keeps a given token to itself, and SIGTERM lets calls end', async () => {
  const plugin = probeFolder('shop', { permissions: ['env:MORTISE_TOKEN'] })
  const { child, ended, send } = await started([plugin, '--grant', 'all'], { MORTISE_TOKEN: 'sesame' })
  const call = (capability, input) => send('/call/shop.call', 'sesame', { capability, input })
  expect((await call('env.get', { name: 'MORTISE_TOKEN' })).value).toEqual({ ok: true, value: null })
  const slow = call('timer.sleep', { ms: 1500 })
  await vi.waitFor(async () => expect((await send('/plugins/shop', 'sesame')).queue.running).toBe(1), 10_000)
  child.kill('SIGTERM')
  expect((await slow).value.ok).toBe(true)
  expect(await ended).toMatchObject({ status: 0, stderr: expect.not.stringContaining('sesame') })
})

test('its limits hold for a plugin that is loaded later', async () => {
  const { send } = await started(['--fuel', '1e6', '--placement', 'sync'], { MORTISE_TOKEN: 'sesame' })
  const loaded = await send('/plugins', 'sesame', { path: 'plugins/markdown' })
  expect(loaded).toMatchObject({ placement: 'sync', limits: { fuel: 1e6 } })
})

test('a port that is taken or impossible is reported', async () => {
  const { server } = await serving()
  const taken = await mortise(['serve', '--port', new URL(server.url).port])
  expect(taken).toMatchObject({ status: 1, stderr: expect.stringContaining('Choose another with --port') })
  expect((await mortise(['serve', '--port', '70000'])).status).toBe(2)
})
