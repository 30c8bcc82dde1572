import { accessSync, constants, existsSync, lstatSync, realpathSync } from 'node:fs'
import { delimiter, dirname, join, relative, resolve } from 'node:path'
import { isWithin } from '../../services/node/paths.ts'
import type { ProtectedPaths } from '../../services/node/protection.ts'

/** Where a command finds the workspace. */
const INSIDE = '/workspace'

/** Programs and their libraries, and nothing of the user's. */
const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/etc/alternatives', '/etc/ld.so.cache']

/** One in the workspace does not count, since a tool could have written it. */
export function findBubblewrap(workspace: string): string | undefined {
  const candidates = (process.env.PATH ?? '').split(delimiter).map((folder) => resolve(folder, 'bwrap'))
  for (const candidate of candidates) {
    try {
      accessSync(candidate, constants.X_OK)
      const file = realpathSync(candidate)
      if (!isWithin(workspace, file)) return file
    } catch {
      // It is not in this folder.
    }
  }
  return undefined
}

/** The arguments for a sandbox with no network, no variables and no privileges, that shows what the mount shows. */
export function sandboxOf(workspace: string, { hidden, readOnly }: ProtectedPaths): string[] {
  const inside = (path: string): string => join(INSIDE, relative(workspace, path))
  // To mount on a link is to mount on what it names, which has its own rules or is not there.
  const present = (paths: string[]): string[] =>
    paths.filter((path) => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() === false)
  const [masked, frozen] = [present(hidden), present(readOnly)]

  // A mount point cannot be renamed, so neither can a folder that would carry a protected path to another name.
  const pinned = new Set<string>()
  for (const path of [...masked, ...frozen]) {
    for (let up = dirname(path); up !== workspace && isWithin(workspace, up); up = dirname(up)) pinned.add(up)
  }
  const empty = (folder: string): string[] => ['--tmpfs', folder, '--remount-ro', folder]
  const isInSystem = SYSTEM.some((folder) => existsSync(folder) && isWithin(folder, workspace))
  return [
    ...['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
    ...SYSTEM.flatMap((path) => ['--ro-bind-try', path, path]),
    ...(isInSystem ? empty(workspace) : []),
    ...['--proc', '/proc', '--remount-ro', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'],
    ...['--bind', workspace, INSIDE, '--chdir', INSIDE],
    ...[...pinned].sort().flatMap((folder) => ['--bind', folder, inside(folder)]),
    ...frozen.flatMap((path) => ['--ro-bind', path, inside(path)]),
    ...masked.flatMap((path) =>
      lstatSync(path).isDirectory() ? empty(inside(path)) : ['--ro-bind', '/dev/null', inside(path)],
    ),
  ]
}
