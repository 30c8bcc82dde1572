import { readFile } from 'node:fs/promises'
import { Fault } from '../wire/fault.ts'
import { importPackage, shipped } from './tools.ts'

/** The package that `componentize` needs, for a new project to list. */
export const COMPONENTIZER = '@bytecodealliance/jco-transpile'

type WasmTools = typeof import('@bytecodealliance/jco-transpile/wasm-tools')

/**
 * Wraps a core module that follows the canonical ABI of the `plugin` world as a component.
 *
 * @example
 * await componentize(core, project.dir, { wasi_snapshot_preview1: reactorAdapter })
 */
export async function componentize(
  core: Uint8Array,
  dir: string,
  adapters: Record<string, Uint8Array> = {},
): Promise<Uint8Array> {
  const { componentEmbed, componentNew } = await importPackage<WasmTools>(`${COMPONENTIZER}/wasm-tools`, dir)
  const witSource = await readFile(shipped('wit', 'plugin.wit'), 'utf8')
  try {
    const embedded = await componentEmbed({ binary: core, witSource, world: 'plugin' })
    return await componentNew(embedded, Object.entries(adapters))
  } catch (cause) {
    const message = `What ${dir} compiles to does not fit the plugin contract: ${Fault.from(cause).message}`
    throw new Fault('invalid-plugin', message, { cause })
  }
}
