import { join, relative } from 'node:path'
import type { Command } from 'commander'
import { replaceFile } from '../../author/build.ts'
import { sha256 } from '../../platform/cache.ts'
import { packSource } from '../../project/sharing/pack.ts'
import { Fault } from '../../wire/fault.ts'
import { note } from '../terminal.ts'

export default (command: Command): void => {
  command
    .description('make one .wasm file of a plugin, with its manifest inside')
    .argument('[dir]', "the plugin's folder", '.')
    .option('-o, --out <file>', 'where to write it (default: NAME.wasm in that folder)')
    .action(async (dir: string, flags: { out?: string }) => {
      const { bytes, manifest, folder, inputs } = await packSource(dir)
      const file = flags.out ?? join(folder, `${manifest.name}.wasm`)
      if (inputs.some((input) => relative(input, file) === '')) {
        throw new Fault('invalid-input', `${file} is what is being packed. Name another file with --out.`)
      }
      await replaceFile(file, bytes)
      note(`Packed ${relative('.', file)} (${Math.ceil(bytes.length / 1024)} KiB, SHA-256 ${sha256(bytes)})`)
    })
}
