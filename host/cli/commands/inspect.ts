import type { Command } from 'commander'
import { createHost } from '../../create-host.ts'
import { expand } from '../../project/discover.ts'
import { openProject } from '../../project/open.ts'
import { findEntry } from '../../project/start.ts'
import { stringify } from '../../wire/json.ts'
import { describePlugin } from '../description.ts'
import { addProjectFlag } from '../flags.ts'
import { print } from '../terminal.ts'

export default (command: Command): void => {
  addProjectFlag(command)
    .description('say what a plugin offers, asks for and imports, without running it')
    .argument('<plugin>', 'a path, or a name in mortise.yaml')
    .option('--json', 'print what host.inspect returns')
    .action(async (plugin: string, flags: { project?: string; json?: boolean }) => {
      const entries = expand((await openProject(flags.project))?.plugins ?? [])
      const host = await createHost()
      try {
        const inspection = await host.inspect((await findEntry(host, plugin, entries)).path)
        print(flags.json ? stringify(inspection) : describePlugin(inspection))
      } finally {
        await host.close()
      }
    })
}
