import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { ManifestInput } from '../../../kernel/manifest.ts'

/** Makes a plugin of a binary and these fields of a manifest, and gives its folder. */
export function pluginIn(folder: string, fields: ManifestInput, binary: Uint8Array): string {
  mkdirSync(folder, { recursive: true })
  writeFileSync(
    join(folder, 'manifest.json'),
    JSON.stringify({ version: '1.0.0', entrypoint: 'plugin.wasm', ...fields }),
  )
  writeFileSync(join(folder, 'plugin.wasm'), binary)
  return folder
}
