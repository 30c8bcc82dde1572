import type { Registry } from '../kernel/calls/registry.ts'
import { readUrl } from '../services/http/request.ts'
import { addressOf } from '../services/http/transport.ts'
import { Fault } from '../wire/fault.ts'
import { asText } from '../wire/problem.ts'

type Needs = (input: { url?: string } | null) => string[]

const netNeeds: Needs = (input) => {
  const url = readUrl(asText(input?.url))
  return url ? [`net:${addressOf(url)}`] : []
}

/** A service, its functions, the grants that they need, and why one that gets that far still fails. */
const ABSENT: [string, string, Needs, string][] = [
  ['kv', 'get set delete list batch', (): string[] => ['kv'], 'no bundled plugin here declares kv'],
  ['http', 'fetch read close', netNeeds, 'no bundled plugin here declares a net: permission'],
  ['fs', 'read write list stat mkdir truncate rename remove', (): string[] => [], 'there are no files at the edge'],
]

/** Stands in for the services that have not been brought, so that a plugin which never declared one is `denied`. */
export function serveAbsent(registry: Registry): void {
  registry.serve('fs.mounts', { effects: 'read', run: () => [] })
  for (const [service, functions, needs, reason] of ABSENT) {
    for (const id of functions.split(' ').map((name) => `${service}.${name}`)) {
      const run = (): never => {
        throw new Fault('unavailable', `${id} is not available: ${reason}.`)
      }
      if (!registry.find(id)) registry.serve(id, { effects: 'write', needs, run })
    }
  }
}
