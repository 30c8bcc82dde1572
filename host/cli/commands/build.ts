import { relative } from 'node:path'
import type { Command } from 'commander'
import { buildProject } from '../../author/build.ts'
import { openProject } from '../../author/project.ts'
import { note } from '../terminal.ts'

export default (command: Command): void => {
  command
    .description("compile a Rust, Go or TypeScript plugin into its manifest's entrypoint")
    .argument('[dir...]', "the plugin's folder, or several", ['.'])
    .action(async (dirs: string[]) => {
      for (const dir of dirs) {
        const { file, bytes } = await buildProject(await openProject(dir))
        note(`Built ${relative('.', file)} (${Math.ceil(bytes / 1024)} KiB)`)
      }
    })
}
