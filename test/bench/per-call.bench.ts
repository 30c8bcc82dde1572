// A call that starts from a clean state, against a new instance through plain jco and the same call.
import { readFileSync } from 'node:fs'
import { createHost } from 'mortise'
import { pack } from 'msgpackr'
import { transpile } from '../sandbox/component/jco.ts'
import { geometricMean, measure, printTable } from './measure.ts'
import { variantOf } from './variant.ts'

const host = await createHost()
await host.load(variantOf('test/plugins/echo', { instances: 'per-call' }))
const glue = await transpile(readFileSync('test/plugins/echo/plugin.wasm'))
const unused = (): void => {}
const imports = { 'mortise:plugin/registry': { call: unused }, 'mortise:plugin/bus': { emit: unused } }

const rows = []
for (const [name, size] of Object.entries({ '64 B': 64, '1 KB': 1024, '64 KB, which grows memory': 65_536 })) {
  const input = { data: new Uint8Array(size) }
  const times = await measure({
    ours: () => host.call('echo.echo', input),
    peer: () => glue(imports).guest.invoke('echo.echo', { tag: 'msgpack', val: pack(input) }),
  })
  rows.push({ name: `echo, ${name}`, ...times })
}
const ratio = geometricMean(rows.map(({ ours, peer }) => peer / ours))
printTable('per-call against a new instance through jco', [
  ...rows,
  { name: 'geometric mean', ratio, floor: 2, target: 4 },
])
await host.close()
