import type { Manifest } from '../../kernel/manifest.ts'
import { Reader } from '../../meter/reader.ts'
import { Fault } from '../../wire/fault.ts'

/** Where `plugin!` lists the ids of a table that was written out, each followed by a space. */
const SECTION = 'mortise.handlers'

/** The compiler holds the generated `Capabilities` to the manifest. This does as much for a table of ids. */
export function checkHandlers(core: Uint8Array, { capabilities }: Manifest): void {
  const section = [...new Reader(core, 8).sections()].find(({ id, body }) => id === 0 && body.name() === SECTION)
  if (!section) return
  const handled = new TextDecoder().decode(section.body.take()).split(' ').slice(0, -1)
  const declared = capabilities.map(({ id }) => id)
  const problems = [
    ...declared
      .filter((id) => !handled.includes(id))
      .map((id) => `${id} is in the manifest. Give it a handler in plugin!.`),
    ...handled.filter((id) => !declared.includes(id)).map((id) => `${id} has a handler. Declare it in the manifest.`),
  ]
  if (problems.length) throw new Fault('invalid-plugin', problems.join('\n'))
}
