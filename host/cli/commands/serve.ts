import { once } from 'node:events'
import { type Command, InvalidArgumentError } from 'commander'
import type { ClusterNode } from '../../cluster/types.ts'
import { parseLimits } from '../../kernel/limits.ts'
import { addClusterFlag, addHostFlags, flagValues, type HostFlags } from '../flags.ts'
import { interruption } from '../interrupt.ts'
import { startHost } from '../start.ts'
import { note, print } from '../terminal.ts'

interface Flags extends HostFlags {
  port?: number
  host?: string
  allowHost?: string[]
}

/** For plugins to stop in, once the last request has been answered. */
const STOP_MS = 2500

function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) < 65_536) return Number(text)
  throw new InvalidArgumentError('Write a number up to 65535, or 0 for any port that is free.')
}

/** An unset shell variable must not come to mean every interface. */
function hostName(text: string): string {
  if (/^[\w.:[\]%-]+$/.test(text)) return text
  throw new InvalidArgumentError('Write a name or an IP address, with no scheme or path.')
}

/** It leaves the environment, so that no `env:` grant and no child process can read it. */
function takeVariable(name: string): string | undefined {
  const value = process.env[name]?.trim()
  delete process.env[name]
  return value || undefined
}

/** A row of the console's table of nodes. */
function rowOf({ name, self, since, plugins }: ClusterNode): Record<string, string | number> {
  const namesOf = (states: RegExp): string =>
    plugins.flatMap(({ name, state }) => (states.test(state) ? name : [])).join(', ')
  return {
    Node: self ? `${name} (this one)` : name,
    Since: new Date(since).toISOString(),
    Runs: namesOf(/^(registered|start)/),
    'On standby': namesOf(/^standby/),
    'Not running': namesOf(/^(stop|failed)/),
  }
}

export default (command: Command): void => {
  addClusterFlag(addHostFlags(command))
    .description('serve plugins over HTTP and MCP, with a web console')
    .argument('[plugin...]', 'paths or names, beside those in mortise.yaml')
    .option('--port <n>', 'the port, or 0 for any that is free (default: 7420)', port)
    .option('--host <address>', 'the address to bind to (default: 127.0.0.1)', hostName)
    .option('--allow-host <name>', 'a name that the server is reached by (repeatable)', flagValues(hostName))
    .addHelpText('after', '\nMORTISE_TOKEN may call and administer, and MORTISE_CALL_TOKEN may only call.')
    .action(async (names: string[], flags: Flags) => {
      const { DRAIN_MS, newToken, serve } = await import('../../server/serve.ts')
      const token = takeVariable('MORTISE_TOKEN')
      const givenCallToken = takeVariable('MORTISE_CALL_TOKEN')
      const madeCallToken = token || givenCallToken ? undefined : newToken()
      const { fuel, memory, timeout, placement } = flags
      const { host } = await startHost(flags, names, { serves: true })
      const { cluster } = host
      try {
        const serving = await serve(host, {
          token,
          callToken: givenCallToken ?? madeCallToken,
          load: { limits: parseLimits({ fuel, memory, timeout }), placement },
          port: flags.port,
          nodes: cluster && (() => cluster.nodes().then((nodes) => nodes.map(rowOf))),
          address: flags.host?.replace(/^\[(.*)\]$/, '$1'),
          allowHosts: [flags.host ?? [], flags.allowHost ?? []].flat(),
        })
        const stopped = once(interruption(DRAIN_MS + STOP_MS), 'abort')
        const count = host.plugins().length
        note(`Serving ${count} plugin${count === 1 ? '' : 's'}.`)
        note(`Console:    ${serving.url}/console/${token ? '' : `#token=${serving.token}`}`)
        if (!token) note(`Token:      ${serving.token}`)
        if (madeCallToken) note(`Calls only: ${madeCallToken}`)
        print(serving.url)
        await stopped
        note('Stopping, once the requests under way are answered.')
        await serving.close()
      } finally {
        await host.close()
      }
    })
}
