import { expect, test } from 'vitest'
import { LANGUAGES, stage } from './probe.ts'

const CALLS = 200_000
/** A collector has found its steady size by then. */
const WARM_UP = 50_000

test.each(LANGUAGES)(
  '%s serves 200,000 calls on one instance with flat memory',
  async (language) => {
    const { host, load } = await stage({ language, placement: 'sync' })
    await load('probe')
    const serve = (from, to) => {
      for (let n = from; n < to; n++) {
        if (n % 100 === 0) host.callSync('probe.call', { capability: 'config.get' })
        else if (host.callSync('probe.echo', { n, text: 'some text' }).n !== n) throw new Error(`Call ${n} went wrong`)
      }
      return host.tryCall('probe.count')
    }
    const early = await serve(0, WARM_UP)
    const late = await serve(WARM_UP, CALLS)
    expect([early.value, late.value]).toEqual([1, 2])
    // A leak of one smallest allocation in each call would be more than this.
    expect(late.usage.memory - early.usage.memory).toBeLessThanOrEqual(2 ** 20)
  },
  180_000,
)
