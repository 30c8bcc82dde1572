import type { Command } from 'commander'
import { gather } from '../../edge/bundle/gather.ts'
import { warningsAbout } from '../../edge/bundle/parts.ts'
import { filesOf } from '../../edge/bundle/sources.ts'
import { writeBundle } from '../../edge/bundle/write.ts'
import { openProject } from '../../project/open.ts'
import { printable } from '../../wire/printable.ts'
import { addProjectFlag } from '../flags.ts'
import { note, print, UsageError } from '../terminal.ts'

export default (command: Command): void => {
  addProjectFlag(command)
    .description('prepare plugins ahead of time for mortise/edge: Workers, Deno, Bun and browsers')
    .argument('[plugin...]', 'paths, or names in mortise.yaml (default: all of its plugins)')
    .requiredOption('--out <dir>', 'a folder for the bundle alone')
    .addHelpText('after', '\nExample:\n  mortise bundle plugins/markdown --out bundle')
    .action(async (words: string[], flags: { project?: string; out: string }) => {
      if (!flags.out) throw new UsageError('--out cannot be empty. Name a folder, such as bundle.')
      const project = await openProject(flags.project)
      const plugins = await gather(words, project)
      if (plugins.length === 0)
        throw new UsageError('There is nothing to bundle. Name a plugin, or list one in mortise.yaml.')
      writeBundle(flags.out, await filesOf(plugins, project?.limits))
      for (const warning of plugins.flatMap(warningsAbout)) note(printable(`warning: ${warning}`))
      print(`Bundled ${plugins.map(({ name }) => name).join(', ')} in ${flags.out}.`)
    })
}
