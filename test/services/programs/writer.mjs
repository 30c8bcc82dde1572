// Counts up in kv with atomic batches, and prints each number once the host has acknowledged it.
import { writeSync } from 'node:fs'
import { createHost } from 'mortise'

const [dataDir, times] = process.argv.slice(2)
const host = await createHost({ dataDir })
await host.use({
  name: 'shop',
  version: '1.0.0',
  start(ctx) {
    ctx.provide('shop.count', async () => {
      const count = await ctx.call('kv.get', { key: 'count' })
      const next = count + 1
      const operations = [
        { op: 'check', key: 'count', value: count },
        { op: 'set', key: 'count', value: next },
        { op: 'set', key: `entry/${next}`, value: 'x'.repeat((next * 997) % 9000) },
      ]
      return (await ctx.call('kv.batch', { operations })) && next
    })
  },
})
for (let left = Number(times); left > 0; ) {
  const count = await host.call('shop.count')
  if (!count) continue
  writeSync(1, `${count}\n`)
  left--
}
await host.close()
