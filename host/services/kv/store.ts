import type { Awaitable } from '../../wire/awaitable.ts'

/** Changes that are made all together or not at all. */
export interface Commit {
  /** Each is asked about its key's value from before the writes. */
  checks: { key: string; holds(value: Uint8Array | undefined): boolean }[]
  /** `undefined` deletes. */
  writes: Map<string, Uint8Array | undefined>
  /** The size past which the space may not grow. */
  room: number
  /** A store that tries again must not once this is `stopped`, or it could undo a write that was made since. */
  call?: { readonly stopped: Error | undefined }
}

export type Verdict = 'applied' | 'conflict' | 'full'

/**
 * Where `kv.*` and `job.*` keep bytes under text keys. Each space has one owner, and no key of one shows in another.
 * Bytes that a store hands out need stay valid only until its next call.
 */
export interface Store {
  /** It answers with promises, so a caller that cannot wait is refused. */
  readonly waits?: boolean
  /** It refuses a commit that names several keys. */
  readonly oneKey?: boolean
  get(space: string, key: string): Awaitable<Uint8Array | undefined>
  /** Visits the keys from `start` on, in the order of their UTF-8, for as long as `visit` returns true. */
  scan(space: string, start: string, visit: (key: string, value: Uint8Array) => boolean): Awaitable<void>
  /** What it has `applied` outlasts the process. */
  commit(space: string, commit: Commit): Awaitable<Verdict>
  /** The sum that {@link judge} keeps. */
  size(space: string): Awaitable<number>
  clear(space: string): Awaitable<void>
}

/** About what a store spends on an entry beside its key and value, so that empty ones are not free. */
const ENTRY_BYTES = 64

const encoder = new TextEncoder()

export const bytesOfKey = (key: string): number => encoder.encode(key).length

const sizeOf = (key: string, value?: Uint8Array): number => (value ? ENTRY_BYTES + bytesOfKey(key) + value.length : 0)

/**
 * Why a store must refuse a commit, or else the size of the space after it. A store calls this in its transaction.
 *
 * @example
 * const size = judge(commit, sizes.get(space) ?? 0, (key) => values.get(key))
 * if (typeof size === 'string') return size
 */
export function judge(
  { checks, writes, room }: Commit,
  size: number,
  read: (key: string) => Uint8Array | undefined,
): number | Exclude<Verdict, 'applied'> {
  if (!checks.every(({ key, holds }) => holds(read(key)))) return 'conflict'
  let next = size
  for (const [key, value] of writes) next += sizeOf(key, value) - sizeOf(key, read(key))
  // A space that is over its limit may still shrink.
  return next > room && next > size ? 'full' : next
}
