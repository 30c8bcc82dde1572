import { createHost, type NodeHost } from '../../create-host.ts'
import type { Manifest } from '../../kernel/manifest.ts'
import { sha256 } from '../../platform/cache.ts'
import { preparedOf } from '../../platform/compile.ts'
import type { FileLoader } from '../../platform/loader.ts'
import { expand } from '../../project/discover.ts'
import type { PluginEntry, Project } from '../../project/project.ts'
import { findEntry } from '../../project/start.ts'
import type { Prepared } from '../../sandbox/code.ts'
import { Fault } from '../../wire/fault.ts'

/** A plugin that has been checked and metered, with what the project says of it. */
export interface Gathered extends Prepared {
  name: string
  manifest: Manifest
  /** Of the original binary. */
  hash: string
  entry: PluginEntry
}

/** The plugins that these paths or names stand for, or else all of the project's. None of their code runs. */
export async function gather(words: string[], project: Project | undefined): Promise<Gathered[]> {
  const listed = expand(project?.plugins ?? [])
  const host = await createHost()
  try {
    const entries = new Set(words.length ? [] : listed)
    for (const word of words) entries.add(await findEntry(host, word, listed))
    const plugins: Gathered[] = []
    for (const entry of entries) plugins.push(await prepare(host, entry))
    checkNames(plugins)
    return plugins
  } finally {
    await host.close()
  }
}

async function prepare(host: NodeHost, entry: PluginEntry): Promise<Gathered> {
  const { name: as, grant, hash: pin } = entry
  const { manifest, binary } = await (host.kernel.loader as FileLoader).open(entry.path, { as, grant, hash: pin })
  const bytes = binary.read()
  const hash = sha256(bytes)
  return { name: as ?? manifest.name, manifest, hash, entry, ...(await preparedOf(bytes, binary.file, hash)) }
}

/** A name becomes an export and a file, and some systems tell no capital letters apart. */
function checkNames(plugins: Gathered[]): void {
  const advice = 'Give it another with name: in mortise.yaml.'
  const paths = new Map<string, string>()
  for (const { name, entry } of plugins) {
    const other = paths.get(name.toLowerCase())
    if (other) throw new Fault('invalid-input', `${entry.path} is named ${name}, as ${other} is. ${advice}`)
    if (name === 'default') throw new Fault('invalid-input', `${entry.path} cannot be exported as default. ${advice}`)
    paths.set(name.toLowerCase(), entry.path)
  }
}
