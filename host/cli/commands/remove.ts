import type { Command } from 'commander'
import { dataDirOf } from '../../project/open.ts'
import { Draft } from '../../project/sharing/draft.ts'
import { purgeData, removePlugin } from '../../project/sharing/remove.ts'
import { addProjectFlag } from '../flags.ts'
import { note } from '../terminal.ts'

export default (command: Command): void => {
  addProjectFlag(command)
    .description('take a plugin out of the project, with its grants and its pin')
    .argument('<name>', 'its name, as mortise list shows it')
    .option('--purge', "also erase what it has stored in the project's data folder")
    .action(async (name: string, flags: { project?: string; purge?: boolean }) => {
      const draft = new Draft(flags.project)
      await removePlugin(draft, name)
      if (flags.purge) await purgeData(dataDirOf(draft.project), name)
      note(`Removed ${name}. ${flags.purge ? 'Its data is erased.' : 'Its data stays, for a plugin of that name.'}`)
    })
}
