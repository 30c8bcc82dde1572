import { rm } from 'node:fs/promises'
import { createHost } from '../../create-host.ts'
import { Fault } from '../../wire/fault.ts'
import { suggest } from '../../wire/nearest.ts'
import { canonical } from '../discover.ts'
import type { Draft } from './draft.ts'
import { listPlugins } from './list.ts'
import { originOf } from './origin.ts'
import { withoutEntry } from './project-text.ts'

/** Takes a plugin out of a project. Its file is deleted only if it is a copy that `add` made, and no entry needs it. */
export async function removePlugin(draft: Draft, name: string): Promise<void> {
  const { project, folder } = draft
  const index = await indexOf(draft, name)
  const { path, source } = project.plugins[index]
  const text = withoutEntry(draft.text, index)
  const isShared = project.plugins.some((other, at) => at !== index && canonical(other.path) === canonical(path))
  const { [draft.spell(path)]: pin, ...others } = draft.pins
  await draft.save(text, isShared ? draft.pins : others)
  const isCopy = pin && source && originOf(source, folder).identity !== path && !draft.spell(path).startsWith('../')
  if (isCopy && !isShared) await rm(path, { force: true })
}

async function indexOf({ project }: Draft, name: string): Promise<number> {
  const named = project.plugins.findIndex((entry) => entry.name === name)
  if (named >= 0) return named
  const plugins = await listPlugins(project)
  const found = plugins.find((plugin) => plugin.name === name)
  if (found?.listed) return project.plugins.findIndex((entry) => !entry.name && entry.path === found.path)
  if (found) throw new Fault('invalid-input', `${name} has no entry: it is found in a folder. Move ${found.path} away.`)
  const names = plugins.flatMap((plugin) => plugin.name ?? [])
  throw new Fault('not-found', `The project has no plugin ${name}.${suggest(name, names) || ' Run mortise list.'}`)
}

/** Erases all that was stored under a plugin's name. */
export async function purgeData(dataDir: string, name: string): Promise<void> {
  const host = await createHost({ dataDir })
  try {
    for (const erase of host.kernel.onPurge) await erase(name)
  } finally {
    await host.close()
  }
}
