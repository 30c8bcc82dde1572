import { once } from 'node:events'
import { existsSync, realpathSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Command } from 'commander'
import type { Started } from '../../project/start.ts'
import { addClusterFlag, addHostFlags, type HostFlags } from '../flags.ts'
import { interruption } from '../interrupt.ts'
import { startHost } from '../start.ts'
import { note, print, UsageError } from '../terminal.ts'

interface Flags extends HostFlags {
  printConfig?: boolean
}

/** Clients kill a server a few seconds after they have asked it to end. */
const STOP_MS = 2000

export default (command: Command): void => {
  addClusterFlag(addHostFlags(command))
    .description('serve capabilities as MCP tools, on standard input and output')
    .argument('[plugin...]', 'paths or names (default: all in mortise.yaml)')
    .option('--no-project', 'read no mortise.yaml, whatever folder this is started in')
    .option('--print-config', "print the entry for an MCP client's configuration")
    .addHelpText('after', '\nExample:\n  mortise mcp plugins/markdown --print-config')
    .action(async (names: string[], flags: Flags) => {
      const started = await startHost(flags, names, { onlyNeeded: names.length > 0 })
      const { host, project, named, remote } = started
      try {
        if (!project && !host.cluster && names.length === 0) {
          throw new UsageError('There is nothing to serve. Name a plugin, or a mortise.yaml with --project.')
        }
        noteMissingGrants(started)
        if (flags.printConfig) return print(JSON.stringify(configOf(started, names, flags), undefined, 2))
        const { serveOverStdio } = await import('../../server/mcp/stdio.ts')
        const server = serveOverStdio(host, names.length ? [...named.map(({ name }) => name), ...remote] : undefined)
        await Promise.race([
          once(interruption(STOP_MS), 'abort'),
          once(process.stdin, 'end'),
          once(process.stdin, 'pause'),
        ])
        await server.close()
      } finally {
        await host.close()
      }
    })
}

/** Otherwise the first to hear of one would be a model, in the middle of its work. */
function noteMissingGrants({ host }: Started): void {
  for (const { name, release } of host.kernel.plugins) {
    const missing = release.trusted ? [] : release.grants.missing
    if (missing.length) note(`warning: ${name} asks for ${missing.join(', ')}, which it has not been granted.`)
  }
}

/** A client starts its servers in any folder and with a bare PATH, so nothing here depends on either. */
function configOf({ project, named }: Started, names: string[], flags: Flags): object {
  const each = (flag: string, values: unknown): string[] =>
    [values ?? []].flat().flatMap((value) => [`--${flag}`, value === Infinity ? 'none' : String(value)])
  const pairs = (list: string[][] = []): string[] => list.map((pair) => pair.join('='))
  const isPath = (word: string): boolean =>
    existsSync(word) && ![...(project?.plugins ?? []), ...(project?.mcp ?? [])].some(({ name }) => name === word)
  // An update of a plugin must not widen what an entry that was pasted long ago grants it.
  const grants = flags.grant?.includes('all') ? [...new Set(named.flatMap(({ granted }) => granted))] : flags.grant
  const args = [
    ...[realpathSync(process.argv[1]), 'mcp', ...names.map((word) => (isPath(word) ? resolve(word) : word))],
    ...(project ? ['--project', project.file] : ['--no-project']),
    ...[each('grant', grants), each('mount', pairs(flags.mount)), each('config', pairs(flags.config))].flat(),
    ...[each('fuel', flags.fuel), each('memory', flags.memory), each('placement', flags.placement)].flat(),
    ...each('timeout', flags.timeout && (flags.timeout === Infinity ? Infinity : `${flags.timeout}ms`)),
    ...each('data-dir', flags.dataDir && resolve(flags.dataDir)),
    ...each('nats', flags.nats),
    ...each('record', flags.record && resolve(flags.record)),
  ]
  return { mcpServers: { mortise: { command: process.execPath, args } } }
}
