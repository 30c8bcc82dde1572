import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { parse } from 'yaml'

const root = mkdtempSync(join(tmpdir(), 'mortise-'))
process.on('exit', () => rmSync(root, { recursive: true }))

/** A folder with a plugin's binary, under its manifest with some fields changed. */
export function variantOf(plugin: string, changes: object): string {
  const folder = mkdtempSync(join(root, 'plugin-'))
  const manifest = { ...parse(readFileSync(join(plugin, 'manifest.yaml'), 'utf8')), ...changes }
  writeFileSync(join(folder, 'manifest.json'), JSON.stringify(manifest))
  symlinkSync(resolve(plugin, 'plugin.wasm'), join(folder, 'plugin.wasm'))
  return folder
}
