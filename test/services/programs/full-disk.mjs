// Runs on a small disk of its own, fills it, and prints what each step then gives.
import { rmSync, writeFileSync } from 'node:fs'
import { createHost } from 'mortise'

const [disk, folder] = process.argv.slice(2)
const steps = {}
let host

async function restart() {
  await host?.close()
  host = await createHost({ dataDir: `${disk}/data` })
  await host.load(folder)
}

async function step(name, capability, input) {
  const { ok, value, fault } = await host.call('shop.call', { capability, input })
  steps[name] = ok ? value : `${fault.code} ${fault.details?.code}`
}

function fill() {
  try {
    writeFileSync(`${disk}/ballast`, new Uint8Array(2 ** 24))
  } catch (error) {
    if (error.code !== 'ENOSPC') throw error
  }
}

const data = 'x'.repeat(100_000)
await restart()
fill()
await step('the first key', 'kv.set', { key: 'k', value: 'old' })
rmSync(`${disk}/ballast`)
await step('a key', 'kv.set', { key: 'k', value: 'old' })
await step('a file', 'fs.write', { path: 'data/a', data: 'old' })
fill()
await step('a new value', 'kv.set', { key: 'k', value: data })
await step('a deletion', 'kv.delete', { key: 'k' })
await step('a job', 'job.defer')
await step('a new file', 'fs.write', { path: 'data/a', data })
await step('an append', 'fs.write', { path: 'data/a', data, append: true })
await step('an overwrite', 'fs.write', { path: 'data/a', data, offset: 0 })
await restart()
await step('the old value', 'kv.get', { key: 'k' })
await step('the old file', 'fs.read', { path: 'data/a', encoding: 'utf8' })
await step('the folder', 'fs.list', { path: 'data' })
rmSync(`${disk}/ballast`)
await step('a key, with room again', 'kv.set', { key: 'k', value: data })
await host.close()
console.log(JSON.stringify(steps))
