import { relative } from 'node:path'
import type { Command } from 'commander'
import { openProject } from '../../project/open.ts'
import { type ListedPlugin, listPlugins } from '../../project/sharing/list.ts'
import { stringify } from '../../wire/json.ts'
import { printable } from '../../wire/printable.ts'
import { addProjectFlag } from '../flags.ts'
import { EXIT, note, print } from '../terminal.ts'

export default (command: Command): void => {
  addProjectFlag(command)
    .description("list the project's plugins with their grants, and check their pins")
    .option('--json', 'print { plugins } on one line')
    .action(async (flags: { project?: string; json?: boolean }) => {
      const plugins = await listPlugins(await openProject(flags.project))
      if (plugins.some(({ fault }) => fault)) process.exitCode = EXIT.fault
      if (flags.json) print(stringify({ plugins }))
      else if (plugins.length) print(plugins.flatMap(describe).join('\n'))
      else note('There are no plugins. Add one with mortise add.')
    })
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
