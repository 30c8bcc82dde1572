import * as fs from 'node:fs'
import { join, relative } from 'node:path'
import type { Release } from '../../kernel/plugins/release.ts'
import { type Awaitable, after } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import { failure } from '../faults.ts'
import { type FileSystem, type FileType, MAX_PATH_LENGTH, type Place } from '../fs/file-system.ts'
import { type Account, type Quota, storageFull } from '../quota.ts'
import { fileFailure, patchFile, readRange, replaceFile, truncateFile, typeOf } from './files.ts'
import type { Location, Mounts, Purpose } from './mounts.ts'
import { entriesOf, walk } from './paths.ts'
import { costOf, costOfFile, type PrivateFolders } from './private-folders.ts'

/** Entries that one call may list, move or remove. The host does nothing else meanwhile. */
const MAX_ENTRIES = 100_000

/**
 * Mounts on the host's disk. Each operation runs from its checks to its end without a pause, so no plugin can change
 * where a path leads in between.
 */
export class NodeFileSystem implements FileSystem {
  readonly waits: boolean | undefined
  readonly #mounts: Mounts
  readonly #folders: PrivateFolders
  readonly #quota: Quota
  readonly #account: Account

  constructor(mounts: Mounts, folders: PrivateFolders, quota: Quota, waits?: boolean) {
    this.waits = waits
    this.#mounts = mounts
    this.#folders = folders
    this.#quota = quota
    this.#account = quota.add((owner) => folders.used(owner))
  }

  isPrivate(owner: Release, mount: string): boolean {
    return this.#mounts.isPrivate(owner, mount)
  }

  mountsOf(owner: Release): string[] {
    return this.#mounts.namesFor(owner)
  }

  read(place: Place, offset: number, length: number): Uint8Array {
    return this.#at(place, 'read', ({ file }) => readRange(place, file, offset, length))
  }

  list(place: Place): { name: string; type: FileType }[] {
    return this.#at(place, 'read', ({ root, file, protection }) => {
      const entries = []
      for (const entry of entriesOf(file)) {
        if (entries.length === MAX_ENTRIES) throw tooMany(place)
        if (!protection?.hides(root, join(file, entry.name))) entries.push({ name: entry.name, type: typeOf(entry) })
      }
      return entries.sort((a, b) => (a.name < b.name ? -1 : 1))
    })
  }

  stat(place: Place): { type: FileType; size: number; modified: number } {
    const stats = this.#at(place, 'read', ({ file }) => fs.lstatSync(file))
    return { type: typeOf(stats), size: stats.size, modified: Math.floor(stats.mtimeMs) }
  }

  replace(place: Place, bytes: Uint8Array): Awaitable<void> {
    const durable = place.mount !== 'tmp'
    return this.#grow(
      place,
      () => bytes.length,
      (file) => replaceFile(place, file, bytes, durable),
    )
  }

  patch(place: Place, bytes: Uint8Array, offset: number | 'end'): Awaitable<void> {
    const sizeAfter = (size: number): number => Math.max(size, (offset === 'end' ? size : offset) + bytes.length)
    return this.#grow(place, sizeAfter, (file) => patchFile(place, file, bytes, offset))
  }

  mkdir(place: Place): Awaitable<void> {
    return this.#grow(place, () => 0, fs.mkdirSync)
  }

  truncate(place: Place, size: number): Awaitable<void> {
    return this.#grow(
      place,
      () => size,
      (file) => truncateFile(place, file, size),
    )
  }

  rename(from: Place, to: Place): void {
    const target = this.#at(to, 'unlink', (location) => location)
    this.#at(from, 'unlink', (source) => {
      if (source.file === target.file) return void fs.lstatSync(source.file)
      this.#spare(to, target, [])
      const paths = this.#spare(from, source, walk(source.file))
      const longest = paths.reduce((most, path) => Math.max(most, path.length - source.file.length), 0)
      if (relative(target.root, target.file).length + longest > MAX_PATH_LENGTH) {
        throw failure('ENAMETOOLONG', `Under ${to.path}, a path would be over ${MAX_PATH_LENGTH} characters long.`)
      }
      const replaced = costOf(target.file)
      fs.renameSync(source.file, target.file)
      this.#charge(to, -replaced)
    })
  }

  remove(place: Place, recursive: boolean): void {
    this.#at(place, 'unlink', (location) => {
      const { file } = location
      fs.lstatSync(file)
      for (const path of this.#spare(place, location, recursive ? walk(file) : [file]).reverse()) {
        const cost = costOf(path)
        if (fs.lstatSync(path).isDirectory()) fs.rmdirSync(path)
        else fs.unlinkSync(path)
        this.#charge(place, -cost)
      }
    })
  }

  #at<T>(place: Place, purpose: Purpose, use: (location: Location) => T): T {
    try {
      return use(this.#mounts.locate(place, purpose))
    } catch (error) {
      throw fileFailure(error, place)
    }
  }

  #grow(place: Place, sizeAfter: (size: number) => number, change: (file: string) => unknown): Awaitable<void> {
    const { owner } = place
    return after(this.#quota.roomFor(this.#account, owner), (room) =>
      this.#at(place, 'write', ({ file }) => {
        const used = this.#folders.used(owner)
        const before = costOf(file)
        const growth = costOfFile(sizeAfter(fs.lstatSync(file, { throwIfNoEntry: false })?.size ?? 0)) - before
        if (growth > 0 && used + growth > room) throw storageFull(owner)
        try {
          change(file)
        } finally {
          this.#charge(place, costOf(file) - before)
        }
      }),
    )
  }

  #charge({ owner, mount }: Place, growth: number): void {
    this.#folders.charge(owner, this.isPrivate(owner, mount) ? mount : `/${mount}`, growth)
  }

  /** The paths that are about to go, unless something protected would go with them. */
  #spare(place: Place, { root, file, protection }: Location, going: Iterable<string>): string[] {
    const refusal = (): Error => place.refuse('it holds something that is hidden or read-only.')
    if (protection?.leadsToProtected(file)) throw refusal()
    const isFrozen = protection?.freezing()
    const paths: string[] = []
    for (const path of going) {
      if (protection?.hides(root, path) || isFrozen?.(path)) throw refusal()
      if (paths.push(path) > MAX_ENTRIES) throw tooMany(place)
    }
    return paths
  }
}

function tooMany({ path }: Place): Fault {
  return new Fault('too-large', `${path} holds over ${MAX_ENTRIES} entries, which is the most for one call.`)
}
