import { describe, expect, test } from 'vitest'
import { PLACEMENTS, probeFolder, testHost } from '../support/host.ts'

describe.each(PLACEMENTS)('a Go guest in the %s placement', { timeout: 60_000 }, (placement) => {
  test('starts each call from its snapshot when it is per-call', async () => {
    const host = await testHost()
    await host.load(probeFolder('probe', { instances: 'per-call' }, 'go'), { placement })
    for (let round = 0; round < 5; round++) expect(await host.call('probe.count')).toBe(1)
  })
})
