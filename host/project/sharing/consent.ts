// Which grants a plugin has after it is added or updated.
import { Grants } from '../../kernel/grants.ts'
import type { Manifest } from '../../kernel/manifest.ts'
import { includes, parseGrant, parsePermission, wordsOf } from '../../kernel/permission.ts'
import { Fault } from '../../wire/fault.ts'

const covers = (wide: string, narrow: string): boolean => includes(parsePermission(wide), parsePermission(narrow))
const overlap = (a: string, b: string): boolean => covers(a, b) || covers(b, a)

export const newlyAsked = (before: readonly string[], now: readonly string[]): string[] =>
  now.filter((words) => !before.some((old) => covers(old, words)))

/** A grant that is wider than what the old version asked for would pass to the new one unasked, so it is cut to that. */
export function carriedOver(grants: string[], before: readonly string[], fresh: string[]): string[] {
  return grants.flatMap((grant) => {
    if (before.some((old) => covers(old, grant)) || !fresh.some((words) => overlap(grant, words))) return grant
    // A grant with no port opens only the web's, and naming another would widen it.
    return before.filter((old) => covers(grant, old) && parsePermission(old).port === parsePermission(grant).port)
  })
}

/** What the operator's words come to. A grant that nothing asks for is a mistake now, and a surprise after an update. */
export function spelledOut(given: string[], name: string, manifest: Manifest): string[] {
  const all = new Grants(name, manifest, 'all')
  return given.flatMap((words) => {
    if (words === 'all') return all.granted
    if (all.declared.some((asked) => overlap(asked, words))) return wordsOf(parseGrant(words))
    const asked = all.declared.join(', ') || 'nothing'
    throw new Fault('invalid-input', `${name} does not ask for ${words}. It asks for ${asked}.`)
  })
}

/** The grants that would give it what it still lacks. */
export function stillWanted(grants: string[], name: string, manifest: Manifest): string[] {
  const { missing } = new Grants(name, manifest, grants)
  return new Grants(name, manifest, 'all').granted.filter((words) => missing.some((asked) => covers(asked, words)))
}
