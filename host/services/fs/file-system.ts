import type { Release } from '../../kernel/plugins/release.ts'
import type { Awaitable } from '../../wire/awaitable.ts'

/** With its mount's own folder before it, a path of this length is still one that the system can walk and delete. */
export const MAX_PATH_LENGTH = 1000

/** A path that a plugin has named, in a mount that it may use. */
export interface Place {
  owner: Release
  /** As the plugin wrote it. No message names any other, since the host's paths are not the plugin's business. */
  path: string
  mount: string
  /** What follows the mount, with no `.` or `..`. */
  parts: string[]
  /** The fault `denied`, of which the auditors have been told. */
  refuse(reason: string): Error
}

export type FileType = 'file' | 'directory' | 'other'

/** What `fs.*` needs of a platform. */
export interface FileSystem {
  /** Writing has to wait for the quota. */
  readonly waits?: boolean
  isPrivate(owner: Release, mount: string): boolean
  /** Every name that is a mount for this plugin, whether or not it may use it. */
  mountsOf(owner: Release): string[]
  read(place: Place, offset: number, length: number): Uint8Array
  list(place: Place): { name: string; type: FileType }[]
  stat(place: Place): { type: FileType; size: number; modified: number }
  /** Readers see all of the old file or all of the new. */
  replace(place: Place, bytes: Uint8Array): Awaitable<void>
  patch(place: Place, bytes: Uint8Array, offset: number | 'end'): Awaitable<void>
  mkdir(place: Place): Awaitable<void>
  truncate(place: Place, size: number): Awaitable<void>
  rename(from: Place, to: Place): Awaitable<void>
  remove(place: Place, recursive: boolean): Awaitable<void>
}
