// The API of @extism/extism, on a host of its own for each plugin.
import { createHost } from '../create-host.ts'
import { PluginHandle } from '../kernel/handle.ts'
import { PAGE_BYTES } from '../meter/format.ts'
import { preparedOf } from '../platform/compile.ts'
import type { FileLoader } from '../platform/loader.ts'
import type { Found } from '../platform/source.ts'
import { byId, idOf } from '../sandbox/kinds/ids.ts'
import { Fault } from '../wire/fault.ts'
import { embedder, logLevelOf, logTo } from './embedder.ts'
import { limitsOf, loadOptionsOf } from './load-options.ts'
import { resolveManifest } from './manifest.ts'
import type { ExtismPluginOptions, ManifestLike } from './options.ts'
import { Plugin } from './plugin.ts'

export type { CallContext, CallContext as CurrentPlugin } from './call-context.ts'
export type * from './options.ts'
export type { PluginOutput } from './output.ts'
export type { Plugin }

const NAME = 'extism'
const FILE = 'The module'

/**
 * Loads an Extism plugin, under limits of fuel, memory and time.
 *
 * @example
 * const plugin = await createPlugin('count_vowels.wasm', { config: { vowels: 'aeiouy' } })
 * const { count } = (await plugin.call('count_vowels', 'Hello')).json()
 * await plugin.close()
 */
export async function createPlugin(
  manifest: ManifestLike | PromiseLike<ManifestLike>,
  given: ExtismPluginOptions = {},
): Promise<Plugin> {
  const { bytes, allowedHosts, allowedPaths, config, memory, timeoutMs } = await resolveManifest(await manifest, given)
  const set = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined && value !== null))
  const options: ExtismPluginOptions = { allowedHosts, allowedPaths, config, memory, timeoutMs, ...set }
  const { blueprint } = await preparedOf(bytes, FILE)
  if (blueprint.kind !== 'extism') throw new Fault('invalid-plugin', 'This is a component. Load it with createHost.')
  if (blueprint.usesWasi && !options.useWasi) throw new Fault('invalid-plugin', 'It imports WASI. Set useWasi: true.')

  const [functions, uses] = embedder(blueprint, options)
  const { grant, ...rest } = loadOptionsOf(options)
  const load = { ...rest, as: NAME, grant: [...grant, ...uses.map((id) => `use:${id}`)] }
  const settings = { embedded: true, logLevel: logLevelOf(options), hidesHeaders: !options.allowHttpResponseHeaders }
  const pages = options.memory?.maxPages
  const limits = { ...(pages && { memory: blueprint.initialBytes + pages * PAGE_BYTES }), ...limitsOf(options) }
  const host = await createHost({ limits, onLog: logTo(options) })
  try {
    await host.use(functions)
    const found: Found = { declared: { uses, settings }, binary: () => ({ file: FILE, read: () => bytes }) }
    const plugin = host.kernel.plugins.register(await (host.kernel.loader as FileLoader).openFound(found, load), load)
    await plugin.lifecycle.start()
    const ids = new Map(Array.from(byId(blueprint.exports, idOf), ([id, name]) => [name, `${NAME}.${id}`]))
    return new Plugin(host, new PluginHandle(plugin), bytes, ids)
  } catch (error) {
    await host.close()
    throw error
  }
}

export { createPlugin as newPlugin }
export default createPlugin
