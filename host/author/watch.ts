import { type FSWatcher, lstatSync, readdirSync, watch } from 'node:fs'
import { join, posix } from 'node:path'

/** An editor saves a file in several steps, and a formatter may follow. This long a silence means that it is done. */
const QUIET_MS = 30

const GONE: unknown[] = ['ENOENT', 'ENOTDIR', 'EACCES']

const isIgnored = (name: string): boolean => name.startsWith('.') || name === 'node_modules' || name === 'target'

/**
 * Reports the paths that have changed under a folder, from it and with forward slashes, until the result is called.
 * Each folder is watched by itself, since a recursive watch on Linux would walk node_modules and target too.
 */
export function watchFolder(root: string, onChange: (paths: string[]) => void): () => void {
  const watchers = new Map<string, FSWatcher>()
  const changed = new Set<string>()
  let timer: NodeJS.Timeout | undefined

  function notice(path: string): void {
    changed.add(path)
    clearTimeout(timer)
    timer = setTimeout(() => {
      const paths = [...changed]
      changed.clear()
      onChange(paths)
    }, QUIET_MS)
  }

  /** Watches a folder and those in it, and returns the files that they hold. A path that is no folder has none. */
  function enter(folder: string): string[] {
    // A folder that was removed and made again is a new one.
    watchers.get(folder)?.close()
    watchers.delete(folder)
    const inside = (name: string): string => posix.join(folder, name)
    const onEvent = (event: string, name: string | null): void => {
      if (!name || isIgnored(name)) return
      for (const path of [inside(name), ...(event === 'rename' ? enter(inside(name)) : [])]) notice(path)
    }
    try {
      if (!lstatSync(join(root, folder)).isDirectory()) return []
      const watcher: FSWatcher = watch(join(root, folder), onEvent).on('error', () => watcher.close())
      watchers.set(folder, watcher)
      return readdirSync(join(root, folder), { withFileTypes: true })
        .filter(({ name }) => !isIgnored(name))
        .flatMap((entry) => (entry.isDirectory() ? enter(inside(entry.name)) : [inside(entry.name)]))
    } catch (error) {
      if (GONE.includes((error as NodeJS.ErrnoException).code)) return []
      throw error
    }
  }

  enter('.')
  return () => {
    clearTimeout(timer)
    for (const watcher of watchers.values()) watcher.close()
  }
}
