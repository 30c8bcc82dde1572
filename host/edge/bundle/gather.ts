import { createHost } from '../../create-host.ts'
import type { LoadOptions } from '../../kernel/driver.ts'
import { sha256 } from '../../platform/cache.ts'
import { preparedOf } from '../../platform/compile.ts'
import { FileLoader } from '../../platform/loader.ts'
import { find } from '../../platform/source.ts'
import { expand } from '../../project/discover.ts'
import type { PluginEntry, Project } from '../../project/project.ts'
import { findEntry } from '../../project/start.ts'
import type { Prepared } from '../../sandbox/code.ts'
import { Sandbox } from '../../sandbox/sandbox.ts'
import { Fault } from '../../wire/fault.ts'
import type { BundledPlugin } from '../bundled.ts'

/** A plugin that has been checked and metered, with what the project says of it. */
export interface Gathered extends Prepared, Pick<BundledPlugin, 'manifest' | 'aliases' | 'extism'> {
  name: string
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
    const loader = new FileLoader(new Sandbox())
    const plugins: Gathered[] = []
    for (const entry of entries) plugins.push(await prepare(loader, entry))
    checkNames(plugins)
    return plugins
  } finally {
    await host.close()
  }
}

async function prepare(loader: FileLoader, entry: PluginEntry): Promise<Gathered> {
  const options: LoadOptions = { ...entry, as: entry.name }
  const found = await find(entry.path, options.hash)
  const { manifest, aliases, binary } = await loader.openFound(found, options)
  const bytes = binary.read()
  const hash = sha256(bytes)
  const prepared = await preparedOf(bytes, binary.file, hash)
  const name = entry.name ?? manifest.name
  return { ...prepared, name, manifest, aliases, extism: found.declared?.settings, hash, entry }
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
