import createPlugin from '@extism/extism'
import { measure } from './measure.ts'

const SIZES = { '64 B': 64, '1 KB': 1024, '64 KB': 65_536 }

/** The microseconds of an echo in each placement and in Extism, and of a bare copy, by size. */
export async function timeCalls(host, echo, module) {
  const inline = await host.load(echo, { placement: 'inline', as: 'inline' })
  const sync = await host.load(echo, { placement: 'sync', as: 'sync' })
  const extism = await createPlugin({ wasm: [{ module }] })
  const times = {}
  for (const [name, size] of Object.entries(SIZES)) {
    const data = crypto.getRandomValues(new Uint8Array(size))
    const contenders = {
      inline: () => inline.call('echo.echo', { data }),
      sync: () => sync.callSync('echo.echo', { data }),
      extism: () => extism.call('echo', data),
    }
    for (const call of Object.values(contenders)) {
      const echoed = await call()
      if (String(echoed.data ?? echoed.bytes()) !== String(data)) throw new Error('An echo came back changed.')
    }
    times[name] = await measure({ ...contenders, copy: () => data.slice() }, { rounds: 5, roundMs: 20, warmUpMs: 100 })
  }
  await Promise.all([host.close(), extism.close()])
  return times
}
