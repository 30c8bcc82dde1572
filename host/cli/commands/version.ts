import type { Command } from 'commander'
import { VERSION } from '../../kernel/version.ts'
import { print } from '../terminal.ts'

export default (command: Command): void => {
  command
    .description('print the versions that a bug report needs')
    .action(() => print(`mortise ${VERSION}\nnode ${process.versions.node} on ${process.platform} ${process.arch}`))
}
