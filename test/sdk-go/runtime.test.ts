import { expect, test } from 'vitest'
import { sharedHost } from './host.ts'

const host = await sharedHost()
await host.use({ name: 'app', version: '1.0.0', start: (ctx) => void ctx.provide('app.echo', (input) => input) })
// Each collection polls WASI's clock, which has to work where a guest cannot wait.
await host.load('test/plugins/probe-go', { placement: 'sync' })
await host.load('test/plugins/services-go', { grant: ['use:app.echo'] })

test('goroutines that call the host each get their own replies', async () => {
  expect(await host.call('services.goroutines')).toEqual([8 * 200])
})

test('math/rand, math/rand/v2 and crypto/rand give new numbers in each call', async () => {
  const draws = [await host.call('services.random'), await host.call('services.random')]
  // The first of each was drawn as the package was initialised.
  expect(new Set(draws.flat()).size).toBe(7)
})

test.each([
  ['a handler', 'probe.panic', /probe panicked \(actions\.go:\d+\)\s+at main\.run /],
  ['a goroutine', 'services.crash', /assignment to entry in nil map \(standard\.go:\d+\)/],
])("a panic in %s names the author's file and line", async (_, capability, message) => {
  await expect(host.call(capability)).rejects.toMatchObject({ code: 'trap', message: expect.stringMatching(message) })
})

test('values of every size up to 8 MiB pass, over and over, in the default memory', async () => {
  const data = Buffer.alloc(8 * 2 ** 20, 'mortise')
  for (let round = 0; round < 60; round++) {
    const sent = data.subarray(0, data.length >> (round % 20))
    expect(sent.equals(await host.call('probe.echo', sent))).toBe(true)
  }
})
