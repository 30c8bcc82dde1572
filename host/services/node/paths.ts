import { type Dirent, lstatSync, opendirSync, realpathSync } from 'node:fs'
import { basename, dirname, join, sep } from 'node:path'

/** Whether a path is a folder or lies inside it. Both are absolute. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep)
}

/** Where a path really is, or would be if it were made. A link that leads nowhere stands for itself. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT' || dirname(path) === path) throw error
    return join(realPath(dirname(path)), basename(path))
  }
}

/** One at a time, so that a folder of any size takes no memory. */
export function* entriesOf(folder: string): Generator<Dirent> {
  const directory = opendirSync(folder)
  try {
    for (let entry = directory.readSync(); entry; entry = directory.readSync()) yield entry
  } finally {
    directory.closeSync()
  }
}

/** A path and all that is under it, through no link, and into no folder that `enter` turns down. */
export function* walk(root: string, enter: (folder: string) => boolean = () => true): Generator<string> {
  const stats = lstatSync(root, { throwIfNoEntry: false })
  if (stats) yield root
  const folders = stats?.isDirectory() ? [root] : []
  for (let folder = folders.pop(); folder; folder = folders.pop()) {
    if (!enter(folder)) continue
    for (const entry of entriesOf(folder)) {
      const path = join(folder, entry.name)
      yield path
      if (entry.isDirectory()) folders.push(path)
    }
  }
}
