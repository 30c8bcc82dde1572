import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { Fault } from '../wire/fault.ts'
import { suggest } from '../wire/nearest.ts'
import { canonical, isBareFolder } from './discover.ts'
import type { PluginEntry } from './project.ts'

/** The name in a plugin's manifest, or nothing if that cannot be read. */
export type NameOf = (path: string) => Promise<string | undefined>

/**
 * The entry that a word on the command line means, or a new one for a path that is not in the project. A name that the
 * operator gave wins over a path, and a path over a name that a manifest claims.
 */
export async function select(word: string, entries: PluginEntry[], nameOf: NameOf): Promise<PluginEntry> {
  const named = entries.find(({ name }) => name === word)
  if (named) return named

  const real = existsSync(word) && canonical(word)
  const same = entries.filter(({ path }) => real && canonical(path) === real)
  if (same.length === 1) return same[0]
  if (same.length > 1) {
    const names = same.map(({ name, origin }) => name ?? origin).join(', ')
    throw new Fault('invalid-input', `${word} is in the project more than once (${names}). Give one of the names.`)
  }
  if (real && !isBareFolder(word)) return { path: resolve(word) }

  const names: string[] = []
  for (const entry of entries) {
    const name = entry.name ?? (await nameOf(entry.path))
    if (name === word) return entry
    if (name) names.push(name)
  }
  // The loader knows best what is wrong with it.
  if (real || entries.length === 0) return { path: resolve(word) }
  const hint = suggest(word, names) || ` Its plugins are ${names.slice(0, 20).join(', ') || 'all broken'}.`
  throw new Fault('not-found', `${word} is neither a path nor the name of a plugin in the project.${hint}`)
}
