import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import type { LoadOptions } from '../kernel/driver.ts'
import type { PluginHandle } from '../kernel/handle.ts'
import type { Host } from '../kernel/host.ts'
import { Fault } from '../wire/fault.ts'
import type { Provider } from './sessions/entries.ts'

export const LOOP = 'loop'

/** A step holds an instance while it waits, so this is how many sessions can work at once. */
export const LOOP_OPTIONS: LoadOptions = { grant: ['use:session.*'], limits: { concurrency: 64 } }

const folderOf = (name: string): string =>
  join(dirname(createRequire(import.meta.url).resolve('mortise/package.json')), 'plugins', name)

/**
 * Adds a plugin that travels in the package. It is loaded at its first call. `declares` is for `web`, since no
 * manifest can declare hosts that only the operator knows.
 */
export async function addBundled(
  host: Host,
  name: string,
  options: LoadOptions,
  declares: string[] = [],
): Promise<PluginHandle> {
  const folder = folderOf(name)
  if (!existsSync(join(folder, 'plugin.wasm'))) {
    throw new Fault(
      'invalid-plugin',
      `The bundled plugin ${name} has not been built. Run make agent in Mortise's folder.`,
    )
  }
  const source = await host.kernel.loader.open(folder as never, options)
  const manifest = { ...source.manifest, permissions: [...source.manifest.permissions, ...declares] }
  host.kernel.plugins.register({ ...source, manifest }, { ...options, lazy: true, local: true })
  return host.plugin(name)
}

/** What a replay needs in order to load a plugin again. */
export function providerOf(host: Host, name: string): Provider {
  const { package: source, config, trusted } = host.kernel.plugins.require(name).release
  if (trusted) return { name }
  return source.path === folderOf(LOOP) && name === LOOP
    ? { name, bundled: true }
    : { name, path: source.path, config: config.value }
}
