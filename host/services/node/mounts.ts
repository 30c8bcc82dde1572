import { realpathSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import type { Release } from '../../kernel/plugins/release.ts'
import { Fault } from '../../wire/fault.ts'
import { lookUp } from '../env.ts'
import type { Place } from '../fs/file-system.ts'
import { isWithin, realPath } from './paths.ts'
import type { PrivateFolders } from './private-folders.ts'
import type { Protection } from './protection.ts'

/** A place on the host's disk that has passed every check. */
export interface Location {
  root: string
  /** With no link on the way to it. */
  file: string
  /** Missing in a private mount, where nothing is the host's. */
  protection?: Protection
}

/** To `unlink` is to remove or rename, which is done to a link itself and not to what it names. */
export type Purpose = 'read' | 'write' | 'unlink'

/** Finds where a plugin's path leads, and keeps it inside its mount. */
export class Mounts {
  readonly shared: Record<string, string>
  readonly #folders: PrivateFolders
  readonly #protection: Protection

  constructor(shared: Record<string, string>, folders: PrivateFolders, protection: Protection) {
    this.shared = Object.fromEntries(Object.entries(shared).map(([name, folder]) => [name, resolve(folder)]))
    this.#folders = folders
    this.#protection = protection
  }

  /** The operator may name a mount `data` too. It is then the one meant, unless the plugin declares its own. */
  isPrivate(owner: Release, mount: string): mount is 'data' | 'tmp' {
    return (mount === 'data' || mount === 'tmp') && (owner.grants.allows(mount) || !this.#folderOf(owner, mount))
  }

  namesFor(owner: Release): string[] {
    return Object.keys({ data: '', tmp: '', ...this.shared, ...owner.options.mounts })
  }

  locate(place: Place, purpose: Purpose): Location {
    const { owner, mount, parts } = place
    const isPrivate = this.isPrivate(owner, mount)
    const root = isPrivate ? this.#folders.rootOf(owner, mount) : this.#rootOf(owner, mount)
    const protection = isPrivate ? undefined : this.#protection
    const named = join(root, ...parts)
    if (purpose === 'unlink' && named === root) throw place.refuse('it is the mount itself.')

    const isFrozen = purpose === 'read' ? undefined : protection?.freezing()
    const admit = (file: string): string => {
      if (!isWithin(root, file)) throw place.refuse('it leads out of its mount.')
      if (protection?.hides(root, file)) throw place.refuse("the host's own files and .env files are in no mount.")
      if (isFrozen?.(file)) throw place.refuse('.git and the folders of plugins are read-only.')
      return file
    }
    admit(named)
    const real = (path: string): string => {
      try {
        return realPath(path)
      } catch (error) {
        // Even the kind of error would tell what lies beyond a link.
        if (path !== root) admit(real(dirname(path)))
        throw error
      }
    }
    const file = purpose === 'unlink' ? join(real(dirname(named)), basename(named)) : real(named)
    return { root, file: admit(file), protection }
  }

  #folderOf(owner: Release, mount: string): string | undefined {
    return lookUp(mount, owner.options.mounts, this.shared)
  }

  #rootOf(owner: Release, mount: string): string {
    const folder = this.#folderOf(owner, mount)
    const advice = `Add --mount ${mount}=DIR, or add it under mounts: in mortise.yaml.`
    if (!folder) throw new Fault('not-found', `No folder is mounted as ${mount}.\n${advice}`)
    return realpathSync.native(folder)
  }
}
