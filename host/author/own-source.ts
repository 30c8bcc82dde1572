import { existsSync, readFileSync } from 'node:fs'
import { basename, dirname, join, relative, resolve, sep } from 'node:path'
import { shipped } from './tools.ts'

/**
 * How a package.json in `dir` names the Mortise that is running, so that a new project gets the same one: from the
 * registry, a git URL or a tarball if that is where it came from, and otherwise as a link to its folder.
 */
export function ownSource(dir: string): string {
  const local = (path: string): string => `file:${relative(dir, path).replaceAll(sep, '/')}`
  const packages = dirname(shipped())
  const owner = dirname(packages)
  const listed = basename(packages) === 'node_modules' ? listedIn(join(owner, 'package.json')) : undefined
  if (!listed) return local(shipped())
  return listed.startsWith('file:') ? local(resolve(owner, listed.slice('file:'.length))) : listed
}

function listedIn(file: string): string | undefined {
  if (!existsSync(file)) return undefined
  const { dependencies, devDependencies } = JSON.parse(readFileSync(file, 'utf8').replace(/^\ufeff/, ''))
  return dependencies?.mortise ?? devDependencies?.mortise
}
