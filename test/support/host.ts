// Hosts and plugin folders for tests. Each is cleaned up when its test ends.
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { createHost } from 'mortise'
import { onTestFinished } from 'vitest'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))

/** One of the versions of Node that `make nodes` fetches. */
export const nodeOf = (version) => join(ROOT, `.toolchains/node${version}/bin/node`)

/** The placements that this engine has. */
export const PLACEMENTS = [...('Suspending' in WebAssembly ? ['inline'] : []), 'worker', 'sync']

/** Those in which a guest can wait. */
export const WAITING = PLACEMENTS.filter((placement) => placement !== 'sync')

const PROBE = 'echo count call parallel repeat emit dispatch fail panic spin hog random config seen'.split(' ')

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'mortise-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** A host with a data folder of its own. What it logs is in `host.logs`. */
export async function testHost(options = {}) {
  const logs = []
  const host = await createHost({ dataDir: tempFolder(), onLog: (entry) => logs.push(entry), ...options })
  onTestFinished(() => host.close())
  return Object.assign(host, { logs })
}

/** A plugin folder with these manifest fields, around a binary or the path of one. */
export function pluginFolder(manifest, binary) {
  const folder = tempFolder()
  const fields = { version: '1.0.0', entrypoint: 'plugin.wasm', ...manifest }
  writeFileSync(join(folder, 'manifest.json'), JSON.stringify(fields, null, 2))
  if (typeof binary === 'string') symlinkSync(binary, join(folder, 'plugin.wasm'))
  else writeFileSync(join(folder, 'plugin.wasm'), binary)
  return folder
}

/**
 * The probe of test/plugins/README.md under a manifest of its own, which offers `NAME.echo`, `NAME.call` and so on.
 *
 * @example
 * await host.load(probeFolder('shop', { permissions: ['kv'] }))
 * await host.call('shop.call', { capability: 'kv.get', input: { key: 'a' } })
 */
export function probeFolder(name, manifest = {}, language = 'rust') {
  const capabilities = PROBE.map((action) => `${name}.${action}`)
  return pluginFolder({ name, capabilities, ...manifest }, join(ROOT, `test/plugins/probe-${language}/plugin.wasm`))
}

/** The events that match, as they come. */
export function heard(host, pattern) {
  const events = []
  host.on(pattern, (event) => {
    events.push(event)
  })
  return events
}
