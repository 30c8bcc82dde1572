import { relative } from 'node:path'
import type { Command } from 'commander'
import type { ClusterNode } from '../../cluster/types.ts'
import { createHost } from '../../create-host.ts'
import { openProject } from '../../project/open.ts'
import type { Project } from '../../project/project.ts'
import { type ListedPlugin, listPlugins } from '../../project/sharing/list.ts'
import { stringify } from '../../wire/json.ts'
import { printable } from '../../wire/printable.ts'
import { addClusterFlag, addProjectFlag } from '../flags.ts'
import { EXIT, note, print } from '../terminal.ts'

export default (command: Command): void => {
  addClusterFlag(addProjectFlag(command))
    .description("list the project's plugins with their grants, and check their pins")
    .option('--json', 'print { plugins } on one line, and with --nats { plugins, nodes }')
    .action(async (flags: { project?: string; nats?: string; json?: boolean }) => {
      const project = await openProject(flags.project)
      const plugins = await listPlugins(project)
      const nodes = flags.nats === undefined ? undefined : await nodesAt(flags.nats, project)
      const lines = [...plugins.flatMap(describe), ...(nodes ?? []).flatMap(describeNode)]
      if (plugins.some(({ fault }) => fault)) process.exitCode = EXIT.fault
      if (flags.json) print(stringify({ plugins, ...(nodes && { nodes }) }))
      else if (lines.length) print(lines.join('\n'))
      else if (!nodes) note('There are no plugins. Add one with mortise add.')
      if (nodes?.length === 0) note('No node is running. Start one with mortise serve --nats.')
    })
}

async function nodesAt(servers: string, project: Project | undefined): Promise<ClusterNode[] | undefined> {
  const host = await createHost({ cluster: { ...project?.cluster, servers, visitor: true } })
  try {
    return await host.cluster?.nodes()
  } finally {
    await host.close()
  }
}

function describeNode({ name, since, plugins }: ClusterNode): string[] {
  const title = `node ${name}  since ${new Date(since).toISOString()}`
  return [title, ...plugins.map(({ name, version, state }) => `  ${name}  ${version}  ${state}`)].map((line) =>
    printable(line),
  )
}

function describe({ name, version, path, source, hash, granted, missing, fault }: ListedPlugin): string[] {
  const title = [name, version, source ?? relative('.', path), hash && `pinned to ${hash.slice(0, 12)}`]
  const details = [
    granted.length > 0 && `granted: ${granted.join(', ')}`,
    missing.length > 0 && `not granted: ${missing.join(', ')}`,
    ...(fault ? `${fault.code}: ${fault.message}`.split('\n') : []),
  ]
  const lines = [title.filter(Boolean).join('  '), ...details.flatMap((line) => (line ? `  ${line}` : []))]
  return lines.map((line) => printable(line))
}
