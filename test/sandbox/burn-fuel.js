// Prints how the same calls end and what they burn, in each placement that this version of Node has.
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { createHost } from 'mortise'

const at = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url))
const runs = {}
for (const placement of [...('Suspending' in WebAssembly ? ['inline'] : []), 'worker', 'sync']) {
  const host = await createHost()
  await host.load(at('plugins/markdown'), { placement })
  await host.load(at('test/plugins/probe-rust'), { placement, as: 'rust' })
  await host.load(at('test/plugins/probe-ts'), { placement, as: 'ts' })
  const outcomes = [
    await host.tryCall('markdown.render', { text: readFileSync(at('docs/manifest.md'), 'utf8').repeat(20) }),
    await host.tryCall('rust/probe.repeat', { capability: 'config.get', times: 1000 }),
    await host.tryCall('ts/probe.echo', { list: [1.5, '字', null] }),
    await host.tryCall('ts/probe.spin', { iterations: 100_000 }),
    await host.tryCall('rust/probe.spin', {}, { limits: { fuel: 1e7 } }),
  ]
  runs[placement] = outcomes.map(({ fault, usage }) => [fault?.code ?? 'ok', usage.fuel])
  await host.close()
}
console.log(JSON.stringify(runs))
