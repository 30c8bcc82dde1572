// Prints which of the large libraries are loaded once a plugin has started and made a call.
import { createRequire } from 'node:module'
import { createHost } from 'mortise'

const [dataDir, folder] = process.argv.slice(2)
const host = await createHost({ dataDir })
await host.load(folder, { grant: 'all' })
await host.call('shop.call', { capability: 'kv.set', input: { key: 'k', value: 1 } })
await host.close()
const files = Object.keys(createRequire(import.meta.url).cache)
console.log(JSON.stringify(['lmdb', 'undici'].filter((name) => files.some((file) => file.includes(`/${name}/`)))))
