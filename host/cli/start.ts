import { relative, resolve } from 'node:path'
import type { LogEntry } from '../kernel/kernel.ts'
import { parseLimits } from '../kernel/limits.ts'
import { openProject } from '../project/open.ts'
import { type Started, type StartOptions, startProject } from '../project/start.ts'
import { stringify } from '../wire/json.ts'
import { printable } from '../wire/printable.ts'
import type { HostFlags } from './flags.ts'
import { note, UsageError } from './terminal.ts'

/** Every line starts with the plugin's name, so that none can pass for the host's or for another plugin's. */
export function showLog({ plugin, level, message, fields }: LogEntry): void {
  const lines = `${message}${fields ? ` ${stringify(fields)}` : ''}`.split('\n')
  note(lines.map((line) => printable(`[${plugin}] ${level}: ${line}`)).join('\n'))
}

/**
 * The running host that a command's flags, its project and its plugin arguments describe. Logs go to stderr, and so
 * does a warning for each of the project's plugins that fails. The caller closes the host.
 *
 * @example
 * const { host, project, named } = await startHost(flags, ['plugins/markdown'])
 */
export async function startHost(
  flags: HostFlags,
  names: string[] = [],
  {
    host,
    prepare,
    onlyNeeded,
    serves,
    open = openProject,
  }: Pick<StartOptions, 'host' | 'prepare' | 'onlyNeeded'> & {
    open?: typeof openProject
    /** In a cluster, it takes a share of the work. Otherwise it only visits. */
    serves?: boolean
  } = {},
): Promise<Started> {
  const { fuel, memory, timeout, placement, grant, config } = flags
  if ((grant || config) && names.length === 0) {
    const flag = grant ? 'grant' : 'config'
    throw new UsageError(`--${flag} is for a plugin that is named here. Name one, or use ${flag}: in mortise.yaml.`)
  }
  const cluster = flags.nats === undefined ? undefined : { servers: flags.nats, visitor: !serves }
  const started = await startProject(flags.project === false ? undefined : await open(flags.project), {
    ...{ names, placement, grant, config, prepare, onlyNeeded },
    limits: parseLimits({ fuel, memory, timeout }),
    mounts: Object.fromEntries(flags.mount ?? []),
    host: { onLog: showLog, dataDir: flags.dataDir && resolve(flags.dataDir), record: flags.record, cluster, ...host },
  })
  const onStandby = started.named.filter((plugin) => !serves && plugin.stats().state === 'standby')
  const [elsewhere] = [...started.remote, ...onStandby.map(({ name }) => name)]
  if ((grant || config) && elsewhere) {
    await started.host.close()
    throw new UsageError(`${elsewhere} runs in the cluster, with the grants and configuration that it has there.`)
  }
  for (const { name, path, fault } of started.failures) {
    note(`warning: ${name ?? relative('.', String(path))} is not running: ${fault.message}`)
  }
  return started
}
