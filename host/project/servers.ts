import type { Host, Loaded } from '../kernel/host.ts'
import { Fault } from '../wire/fault.ts'
import type { McpEntry } from './project.ts'

/** Whether one of these grants opens any of a server's tools. */
export function isGranted({ name }: McpEntry, grants: string[]): boolean {
  return grants.some(
    (words) => words === 'use:*' || words.startsWith(`use:${name}.`) || words.startsWith(`use:${name}/`),
  )
}

/** Adds MCP servers to a host as trusted plugins. One that fails does so alone. */
export async function startServers(host: Host, entries: McpEntry[]): Promise<Loaded<string>['failures']> {
  if (entries.length === 0) return []
  const { RemoteServer } = await import('../server/mcp/remote.ts')
  const failures = entries.map((entry) =>
    host.use(new RemoteServer(entry, host.kernel), { limits: entry.limits }).then(
      () => [],
      (error) => ({ path: entry.name, name: entry.name, fault: Fault.from(error) }),
    ),
  )
  return (await Promise.all(failures)).flat()
}
