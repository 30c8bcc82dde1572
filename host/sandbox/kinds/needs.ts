import type { Release } from '../../kernel/plugins/release.ts'
import { Fault } from '../../wire/fault.ts'
import { printable } from '../../wire/printable.ts'
import { clip } from '../../wire/problem.ts'
import type { Blueprint } from '../code.ts'
import { surfaceOf } from './surface.ts'

/** A message names this many unmet imports, and its details name all of them. */
const MAX_NAMED = 20

/** Refuses a binary with an import that no capability meets, which it would otherwise learn in the middle of a call. */
export function checkNeeds(blueprint: Blueprint, release: Release): void {
  const unmet = surfaceOf(blueprint).needs.flatMap(({ name, id }) => {
    const remedy = remedyFor(id, release)
    return remedy ? { name: printable(clip(name, 200)), remedy } : []
  })
  if (unmet.length === 0) return
  const lines = unmet.slice(0, MAX_NAMED).map(({ name, remedy }) => `\n  ${name}: ${remedy}`)
  const more = unmet.length > MAX_NAMED ? `\n  There are ${unmet.length - MAX_NAMED} more.` : ''
  throw new Fault('invalid-plugin', `${release.name} has imports that are not met:${lines.join('')}${more}`, {
    details: { unmet: unmet.map(({ name }) => name) },
  })
}

function remedyFor(id: string | undefined, release: Release): string | undefined {
  if (!id) return 'no capability can stand for its type. Compose it with what provides this, or build it without.'
  if (!release.plugin.kernel.registry.find(id)) return `provide the capability ${id}, and grant use:${id}.`
  return release.allows(`use:${id}`) ? undefined : release.grants.denial(`use:${id}`).message.replace('\n', ' ')
}
