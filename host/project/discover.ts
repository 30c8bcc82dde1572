import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { MANIFESTS } from '../platform/plugin-files.ts'
import { Fault } from '../wire/fault.ts'
import type { PluginEntry } from './project.ts'

const hasManifest = (folder: string): boolean => MANIFESTS.some((file) => existsSync(join(folder, file)))

/** `plugin.wasm` is what a build leaves beside a manifest, and is no plugin on its own. */
const isPluginFile = (path: string): boolean =>
  /\.wasm$/i.test(path) && basename(path) !== 'plugin.wasm' && !existsSync(`${path}/.`)

/** Whether this is a folder, and not a plugin's. */
export const isBareFolder = (path: string): boolean => existsSync(`${path}/.`) && !hasManifest(path)

/** One spelling for all the ways to reach a file. */
export const canonical = (path: string): string => (existsSync(path) ? realpathSync.native(path) : resolve(path))

/**
 * The plugins directly inside a folder, in the order of their names: folders with a manifest, and `.wasm` files. Hidden
 * ones are passed over. Nothing is read but names, so a broken plugin is found too, and fails when it is loaded.
 *
 * @example
 * const { plugins, failures } = await host.loadAll(discover('plugins'))
 */
export function discover(folder: string): { path: string }[] {
  let names: string[]
  try {
    names = readdirSync(folder)
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    throw new Fault('not-found', `${folder} is not a folder that can be read (${code}). Check the path.`)
  }
  return names
    .filter((name) => !name.startsWith('.'))
    .sort()
    .map((name) => ({ path: resolve(folder, name) }))
    .filter(({ path }) => hasManifest(path) || isPluginFile(path))
}

/** The plugins that an entry stands for, if it is a folder of them. */
function inside({ path, name, grant, config, mounts, env, ...shared }: PluginEntry): PluginEntry[] | undefined {
  const folder = path.replace(/[\\/]\*$/, '')
  if (folder === path && !isBareFolder(path)) return undefined
  const found = discover(folder)
  if (folder === path && found.length === 0) return undefined
  // Whatever was dropped into the folder later would get it too.
  const [personal] = Object.entries({ name, grant, config, mounts, env }).find(([, value]) => value) ?? []
  if (!personal) return found.map((plugin) => ({ ...shared, ...plugin }))
  const reason = `${folder} is a folder of plugins, and ${personal} is for one plugin`
  throw new Fault('invalid-input', `${shared.origin}: ${reason}. Give that plugin an entry of its own as well.`)
}

/**
 * One entry for each plugin. Those that are listed come first, so that a discovered one can take neither the name of
 * one of them nor its place among the hooks.
 */
export function expand(entries: PluginEntry[]): PluginEntry[] {
  const folders = entries.map(inside)
  const listed = entries.filter((_, index) => !folders[index])
  const seen = new Set(listed.map(({ path }) => canonical(path)))
  const discovered = folders.flatMap((plugins) => plugins ?? [])
  return [...listed, ...discovered.filter(({ path }) => seen.size < seen.add(canonical(path)).size)]
}
