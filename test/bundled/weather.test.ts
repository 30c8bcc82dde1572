import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { testPlugin } from 'mortise/testing'
import { expect, onTestFinished, test } from 'vitest'
import { start } from './start.ts'

const REPORT = {
  name: 'Zürich',
  weather: [{ description: 'snow' }],
  main: { temp: 30, humidity: 80 },
  wind: { speed: 4 },
}

test('the host adds the key, and the report is summed up', async () => {
  const asked: unknown[] = []
  const server = createServer((request, response) => {
    asked.push(Object.fromEntries(new URLSearchParams(request.url?.slice(2))))
    response.end(JSON.stringify(REPORT))
  })
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve))
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`
  const dir = mkdtempSync(join(tmpdir(), 'mortise-weather-'))
  cpSync('plugins/weather/plugin.wasm', join(dir, 'plugin.wasm'))
  const manifest = readFileSync('plugins/weather/manifest.yaml', 'utf8')
  writeFileSync(join(dir, 'manifest.yaml'), manifest.replace('net:api.openweathermap.org', `net:${address}`))
  const config = { url: `http://${address}/`, units: 'imperial' }
  const weather = await testPlugin(dir, { config, secrets: { WEATHER_KEY: 'open sesame' }, network: true })
  onTestFinished(async () => {
    await weather.close()
    server.close()
    rmSync(dir, { recursive: true })
  })

  expect(await weather.call('weather.current', { city: 'Zürich & co' })).toEqual({
    ...{ city: 'Zürich', summary: 'snow', temperature: 30, humidity: 80, windSpeed: 4, units: 'imperial' },
  })
  expect(asked).toEqual([{ q: 'Zürich & co', units: 'imperial', appid: 'open sesame' }])
})

test.each([
  ['Atlantis', 404, 'unknown-city', false],
  ['{{secret:WEATHER_KEY}}', 200, 'unknown-city', false],
  ['Paris', 401, 'bad-key', false],
  ['Paris', 503, 'service-error', true],
])('%s with the status %i is %s', async (city, status, code, transient) => {
  const weather = await start('weather', { fakes: { 'http.fetch': () => new Response(null, { status }) } })
  const call = weather.call('weather.current', { city }, { retry: false })
  await expect(call).rejects.toMatchObject({ details: { code }, transient })
})
