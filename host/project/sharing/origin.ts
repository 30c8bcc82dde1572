import { existsSync, statSync } from 'node:fs'
import { basename, isAbsolute, relative, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { download } from '../../platform/download.ts'
import { MAX_BINARY_BYTES, readPluginFile } from '../../platform/plugin-files.ts'
import { fromNpm, parseSpecifier } from './npm.ts'
import { packSource } from './pack.ts'

/** Where a plugin is added from. */
export interface Origin {
  /** As `mortise.yaml` keeps it. */
  source: string
  /** The same for every version of one plugin. */
  identity: string
  /** Names a binary that has no manifest. */
  file: string
  fetch(hasHash: boolean): Promise<Uint8Array>
}

/** A path is read from `base`, and kept relative to the project's folder. */
export function originOf(source: string, folder: string, base: string = folder): Origin {
  if (source.startsWith('npm:')) {
    const { name } = parseSpecifier(source)
    return { source, identity: `npm:${name}`, file: basename(name), fetch: () => fromNpm(source, folder) }
  }
  if (/^https?:\/\//i.test(source)) {
    const file = basename(source.replace(/[?#].*/s, ''))
    return { source, identity: source, file, fetch: (hasHash) => download(source, hasHash) }
  }
  const path = source.startsWith('file://') ? fileURLToPath(source) : resolve(base, source)
  const fromFolder = relative(folder, path).replaceAll(sep, '/')
  return {
    source: isAbsolute(fromFolder) || fromFolder.startsWith('../') ? fromFolder : `./${fromFolder}`,
    identity: path,
    file: basename(path),
    fetch: async () =>
      existsSync(path) && statSync(path).isDirectory()
        ? (await packSource(path)).bytes
        : readPluginFile(path, MAX_BINARY_BYTES),
  }
}
