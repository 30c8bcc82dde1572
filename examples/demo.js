// A tour of Mortise. `make demo` builds the plugins, and leaves out those whose toolchains are missing.
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createHost } from 'mortise'

const dataDir = mkdtempSync(join(tmpdir(), 'mortise-demo-'))
const host = await createHost({ dataDir })
const isBuilt = (plugin) => existsSync(`${plugin}/plugin.wasm`)

async function show(title, id, input, options) {
  const { value, fault, usage } = await host.tryCall(id, input, options)
  const result = fault ? `${fault.code}: ${fault.message}` : typeof value === 'string' ? value : JSON.stringify(value)
  const used = `${usage.fuel.toLocaleString('en')} fuel, ${(usage.memory / 2 ** 20).toFixed(1)} MiB, ${usage.ms.toFixed(1)} ms`
  const shown = result.length > 320 ? `${result.slice(0, 320)}… (${result.length} characters)` : result
  console.log(`\n${title}\n${`${shown}\n[${used}]`.replace(/^/gm, '  ')}`)
}

if (isBuilt('plugins/markdown')) {
  await host.load('plugins/markdown')
  await show('Rust renders a page of the manual', 'markdown.render', {
    text: readFileSync('docs/embedding.md', 'utf8'),
  })
} else console.log('\nWith Rust installed, this also shows a Rust plugin.')

if (isBuilt('plugins/jq')) {
  await host.load('plugins/jq')
  await show('Go queries package.json', 'jq.run', {
    query: '.exports | keys',
    input: JSON.parse(readFileSync('package.json')),
  })
} else console.log('\nWith Go installed, this also shows a Go plugin.')

await host.loadAll([
  { path: 'plugins/calculator' },
  { path: 'plugins/audit_sink', grant: ['listen:task.completed', 'listen:agent.error'] },
  { path: 'examples/stranger', grant: ['use:calculator.evaluate', 'emit:task.completed'], limits: { timeout: '1s' } },
])
await show('One TypeScript plugin calls another, and emits an event', 'stranger.work', '2 ^ 10 - 24')
await host.settled()
await show('A third was listening, and stored it', 'audit_sink.query', { source: 'stranger' })
await show('It reaches for what it was not granted', 'stranger.snoop')
await show('It loops for ever', 'stranger.spin', null, { limits: { fuel: 1e9 } })
await show('It takes all the memory that it can', 'stranger.hog')
await show('The next call works', 'stranger.work', '6 * 7')

await host.close()
rmSync(dataDir, { recursive: true })
