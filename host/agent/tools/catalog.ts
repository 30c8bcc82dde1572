import type { Listing } from '../../kernel/calls/registry.ts'
import { isMapping } from '../../kernel/fields.ts'
import { matches } from '../../kernel/pattern.ts'
import { Fault } from '../../wire/fault.ts'
import { suggest } from '../../wire/nearest.ts'
import type { Tool } from '../sessions/entries.ts'

/** The longest name that the APIs take. */
const MAX_NAME = 64

/** The parts of the agent itself. No pattern makes a tool of one. */
const OWN = /(^|\/)(agent\.step|model\.chat|policy\.check|session\.(?!result$).*)$/

const bareId = ({ id }: Listing): string => id.slice(id.indexOf('/') + 1)

/** A pattern may go by the id that a capability is called by, or by its plugin's name. */
const isNamedBy = (pattern: string, listing: Listing): boolean =>
  matches(pattern, listing.id) || matches(pattern, `${listing.plugin}/${bareId(listing)}`)

export function checkPatterns(listings: Listing[], patterns: string[]): void {
  const idle = patterns.find((pattern) => !listings.some((listing) => isNamedBy(pattern, listing)))
  if (idle === undefined) return
  const ids = listings.map(({ id }) => id)
  const hint = suggest(idle, ids) || ' Add its plugin under plugins: in mortise.yaml.'
  throw new Fault('not-found', `${idle} is listed as a tool, and no plugin provides it.${hint}`)
}

/** The tools that the patterns expose, in an order that does not depend on when their plugins were loaded. */
export function toolsAmong(listings: Listing[], patterns: string[]): Tool[] {
  const taken = new Set<string>()
  return listings
    .filter((listing) => !OWN.test(listing.id) && patterns.some((pattern) => isNamedBy(pattern, listing)))
    .sort((a, b) => Number(a.id.includes('/')) - Number(b.id.includes('/')) || (a.id < b.id ? -1 : 1))
    .map(({ id, description = '', effects, input }) => {
      const plain = id.replace(/[^\w-]/g, '_')
      let name = plain.slice(0, MAX_NAME)
      for (let copy = 2; taken.has(name); copy++) name = `${plain.slice(0, MAX_NAME - 6)}_${copy}`
      taken.add(name)
      return { name, capability: id, description, effects, ...parametersOf(input) }
    })
}

/** A model gives every tool an object. */
function parametersOf(input: Listing['input']): Pick<Tool, 'parameters' | 'wrapped'> {
  const schema = isMapping(input) ? input : {}
  if (schema.type === undefined || [schema.type].flat().includes('object')) {
    return { parameters: { properties: {}, ...schema, type: 'object' } }
  }
  const { $defs, ...inner } = schema
  const parameters = { type: 'object', required: ['input'], properties: { input: inner }, ...($defs ? { $defs } : {}) }
  return { parameters, wrapped: true }
}
