import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import { Fault } from '../wire/fault.ts'
import { formatSize } from '../wire/units.ts'

/** Room for a JavaScript or Python engine ten times over. */
export const MAX_BINARY_BYTES = 128 * 2 ** 20

export const MANIFESTS = ['manifest.yaml', 'manifest.json']

/** The manifest in a plugin's folder. The path may also be that of the manifest itself. */
export function findManifest(path: string): string {
  if (MANIFESTS.includes(basename(path))) return path
  const found = MANIFESTS.map((name) => join(path, name)).filter(existsSync)
  if (found.length === 1) return found[0]
  let problem = `has no ${MANIFESTS.join(' or ')}`
  if (found.length) problem = `has both ${MANIFESTS.join(' and ')}. Keep one`
  else if (!existsSync(path)) problem = 'does not exist. Check the path'
  else if (statSync(path).isDirectory()) problem = misnamedIn(path) ?? problem
  throw new Fault('invalid-plugin', `${path} ${problem}.`)
}

function misnamedIn(folder: string): string | undefined {
  const near = readdirSync(folder).find((name) => /^manifest\.(ya?ml|json)(\.txt)?$/i.test(name))
  return near && `has a ${near}. Rename it to manifest.${/json/i.test(near) ? 'json' : 'yaml'}`
}

/** A file of a plugin's. A pipe or a device in its place could be read for ever. */
export function readPluginFile(file: string, most: number, advice = ''): Buffer {
  let problem: string
  try {
    const stats = statSync(file)
    if (stats.isFile() && stats.size <= most) return readFileSync(file)
    problem = stats.isFile() ? `is larger than ${formatSize(most)}, the limit.` : 'is not a file.'
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    problem = code === 'ENOENT' ? `does not exist.${advice}` : `cannot be read (${code}).`
  }
  throw new Fault('invalid-plugin', `${file} ${problem}`)
}
