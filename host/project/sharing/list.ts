import { Grants } from '../../kernel/grants.ts'
import { FileLoader } from '../../platform/loader.ts'
import { Sandbox } from '../../sandbox/sandbox.ts'
import { Fault } from '../../wire/fault.ts'
import { expand } from '../discover.ts'
import type { Project } from '../project.ts'

/** One plugin of a project, as its files describe it. */
export interface ListedPlugin {
  /** Missing only if the project gives none, and the manifest cannot be read. */
  name?: string
  version?: string
  path: string
  /** It has an entry of its own, and was not just found in a folder. */
  listed: boolean
  /** Where `mortise add` took it from. */
  source?: string
  /** The SHA-256 that it is pinned to. */
  hash?: string
  granted: readonly string[]
  /** What it asks for, and has not been granted. */
  missing: string[]
  /** Why it cannot be loaded. */
  fault?: Fault
}

/** Reads each plugin's manifest and checks its pin. None of their code runs. */
export async function listPlugins(project: Project | undefined): Promise<ListedPlugin[]> {
  const loader = new FileLoader(new Sandbox())
  const entries = new Set(project?.plugins)
  const plugins: ListedPlugin[] = []
  for (const entry of expand([...entries])) {
    const { name, path, source, hash, grant = [] } = entry
    const plugin = { name, path, listed: entries.has(entry), source, hash, granted: grant, missing: [] }
    try {
      const { manifest } = await loader.open(path, { as: name, grant, hash })
      const { missing } = new Grants(name ?? manifest.name, manifest, grant)
      plugins.push({ ...plugin, name: name ?? manifest.name, version: manifest.version, missing })
    } catch (error) {
      plugins.push({ ...plugin, fault: Fault.from(error, 'invalid-plugin') })
    }
  }
  return plugins
}
