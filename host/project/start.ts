import { resolve } from 'node:path'
import { createHost, type NodeHost as Host, type HostOptions } from '../create-host.ts'
import type { PluginHandle } from '../kernel/handle.ts'
import type { LoadEntry, Loaded } from '../kernel/host.ts'
import type { Manifest } from '../kernel/manifest.ts'
import { Fault } from '../wire/fault.ts'
import { expand } from './discover.ts'
import { controlFiles, dataDirOf } from './open.ts'
import { type Overrides, override, overrideNamed } from './overrides.ts'
import type { McpEntry, PluginEntry, Project } from './project.ts'
import { select } from './select.ts'
import { isGranted, startServers } from './servers.ts'

export interface StartOptions extends Overrides {
  /** Paths, or names in the project. These are started at once, and if one fails, so does the whole. */
  names?: string[]
  /** Starts only the MCP servers that are named, or that a plugin is granted. Each is a process to wait for. */
  onlyNeeded?: boolean
  /** For `createHost`, on top of what the project says. */
  host?: HostOptions
  /** Runs before any plugin is loaded: the place to add middleware, listeners and trusted plugins. */
  prepare?(host: Host, project: Project | undefined): unknown
}

export interface Started extends Loaded<string | Uint8Array> {
  host: Host
  project: Project | undefined
  /** One for each of `names` that is loaded here. */
  named: PluginHandle[]
  /** The rest of `names`: plugins that only the cluster has. */
  remote: string[]
}

const manifestAt = async (host: Host, path: string, hash?: string): Promise<Manifest> =>
  (await host.kernel.loader.open(path as never, { hash })).manifest

/** The entry that a path or a name stands for. No plugin is loaded. */
export function findEntry(host: Host, word: string, entries: PluginEntry[]): Promise<PluginEntry> {
  return select(word, entries, async (path) => (await manifestAt(host, path).catch(() => undefined))?.name)
}

/**
 * A host with a project's plugins, and any others that are named. Its caller closes it.
 *
 * @example
 * const { host, failures } = await startProject(await openProject(), { limits: { timeout: 5000 } })
 */
export async function startProject(project: Project | undefined, options: StartOptions = {}): Promise<Started> {
  const entries = expand(project?.plugins ?? [])
  const host = await createHost({
    limits: project?.limits,
    ...options.host,
    dataDir: options.host?.dataDir ?? dataDirOf(project),
    cluster: options.host?.cluster && { ...project?.cluster, ...options.host.cluster },
    record: options.host?.record ?? project?.record,
    mounts: { ...project?.mounts, ...options.mounts },
    protect: [...controlFiles(project), ...(options.host?.protect ?? [])],
  })
  try {
    await options.prepare?.(host, project)
    return { host, project, ...(await load(host, entries, project, options)) }
  } catch (error) {
    await host.close()
    throw error
  }
}

async function load(
  host: Host,
  entries: PluginEntry[],
  project: Project | undefined,
  options: StartOptions,
): Promise<Omit<Started, 'host' | 'project'>> {
  const servers = project?.mcp ?? []
  const loadOf = (entry: PluginEntry): LoadEntry<string> => {
    const { name, origin: _, source: __, ...rest } = override(entry, options)
    return { ...rest, as: name }
  }
  // One from outside comes last, so that it cannot take the name, and with it the storage, of one in the project.
  const loads = new Map(entries.map((entry) => [entry, loadOf(entry)]))
  const wanted: { path: string; name: string }[] = []
  const outside: string[] = []
  const shared = new Set(host.cluster?.plugins().map(({ name }) => name))
  const remote = await onlyInCluster(host, options.names?.filter((word) => shared.has(word)) ?? [], entries)
  for (const word of options.names ?? []) {
    if (remote.includes(word)) continue
    if (servers.some(({ name }) => name === word)) {
      wanted.push({ path: word, name: word })
      continue
    }
    const entry = await findEntry(host, word, [...loads.keys()])
    const manifest = await manifestAt(host, entry.path, entry.hash)
    loads.set(entry, { ...loadOf(overrideNamed(entry, options, manifest)), lazy: false })
    wanted.push({ path: entry.path, name: entry.name ?? manifest.name })
    if (!entries.includes(entry)) outside.push(manifest.name)
  }
  const taken = options.host?.cluster?.visitor && outside.find((name) => shared.has(name))
  if (taken) {
    const advice = 'To use that one, give its name in place of the path.'
    throw new Fault(
      'invalid-plugin',
      `The cluster has a plugin named ${taken}, whose storage this would get. ${advice}`,
    )
  }
  const grants = [...loads.values()].flatMap(({ grant }) => grant ?? [])
  const isNeeded = (server: McpEntry): boolean => !!options.names?.includes(server.name) || isGranted(server, grants)
  const unreached = await startServers(host, options.onlyNeeded ? servers.filter(isNeeded) : servers)
  const loaded = await host.loadAll([...loads.values()])
  loaded.failures.unshift(...unreached)
  const named = wanted.map(({ path, name }) => {
    const failure = loaded.failures.find((one) => one.path === path && one.name === name)
    if (failure) throw failure.fault
    return host.plugin(name)
  })
  const names = [...loaded.plugins, ...loaded.failures].map(({ name }) => name)
  // An entry that cannot be read may be any plugin, so then none is taken for unlisted.
  const isWhole = project && names.every(Boolean)
  const plugins = names.filter((name): name is string => !outside.includes(name as string))
  await host.cluster?.adopt(isWhole ? { file: resolve(project.file), plugins } : undefined)
  return { ...loaded, named, remote }
}

async function onlyInCluster(host: Host, words: string[], entries: PluginEntry[]): Promise<string[]> {
  const remote: string[] = []
  for (const word of words) {
    const entry = await findEntry(host, word, entries).catch(() => undefined)
    if (!entry || !entries.includes(entry)) remote.push(word)
  }
  return remote
}
