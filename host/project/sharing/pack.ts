import { statSync } from 'node:fs'
import { dirname } from 'node:path'
import type { Manifest } from '../../kernel/manifest.ts'
import { preparedOf } from '../../platform/compile.ts'
import { FileLoader } from '../../platform/loader.ts'
import { pack } from '../../platform/packed.ts'
import { Sandbox } from '../../sandbox/sandbox.ts'

export interface Packed {
  bytes: Uint8Array
  manifest: Manifest
  /** Where the plugin lies, and the files there that must not be written over. */
  folder: string
  inputs: string[]
}

/** The plugin at a path, as one file. What could not be loaded is not packed. */
export async function packSource(source: string): Promise<Packed> {
  const { manifest, binary, path = source } = await new FileLoader(new Sandbox()).open(source)
  const bytes = binary.read()
  await preparedOf(bytes, binary.file)
  const folder = statSync(path).isDirectory() ? path : dirname(path)
  return { bytes: pack(bytes, manifest), manifest, folder, inputs: [source, binary.file] }
}
