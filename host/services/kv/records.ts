import type { Kernel } from '../../kernel/kernel.ts'
import type { Release } from '../../kernel/plugins/release.ts'
import { type Awaitable, after, type Steps, wait } from '../../wire/awaitable.ts'
import { decode, encode } from '../../wire/codec.ts'
import { type Account, type Quota, storageFull } from '../quota.ts'
import type { Commit, Store } from './store.ts'

export const pack = (value: unknown): Uint8Array => encode(value, 'input') as Uint8Array
export const unpack = (bytes: Uint8Array | undefined): unknown => (bytes ? decode(bytes, 'output') : null)

/** What one service keeps in a store: a space for each plugin, under its quota, until it is purged. */
export class Records {
  readonly #kind: string
  readonly #store: Store
  readonly #quota: Quota
  readonly #account: Account

  constructor(kind: string, kernel: Kernel, store: Store, quota: Quota) {
    this.#kind = kind
    this.#store = store
    this.#quota = quota
    this.#account = quota.add(({ name }) => store.size(this.#space(name)))
    kernel.onPurge.push((name) => store.clear(this.#space(name)))
  }

  get(name: string, key: string): Awaitable<unknown> {
    return after(this.#store.get(this.#space(name), key), unpack)
  }

  scan(name: string, start: string, visit: (key: string, value: Uint8Array) => boolean): Awaitable<void> {
    return this.#store.scan(this.#space(name), start, visit)
  }

  /** Whether the checks held, and so whether the writes were made. */
  commit(
    owner: Release,
    writes: Commit['writes'],
    checks: Commit['checks'] = [],
    call?: Commit['call'],
  ): Awaitable<boolean> {
    const verdict = after(this.#quota.roomFor(this.#account, owner), (room) =>
      this.#store.commit(this.#space(owner.name), { checks, writes, room, call }),
    )
    return after(verdict, (verdict) => {
      if (verdict === 'full') throw storageFull(owner)
      return verdict === 'applied'
    })
  }

  /** Writes that need not be made together. Those that delete go first, since they make room for the others. */
  *write(owner: Release, writes: Commit['writes']): Steps<void> {
    const inOrder = [...writes].sort(([, a], [, b]) => Number(!!a) - Number(!!b))
    const commits = this.#store.oneKey ? inOrder.map((write) => new Map([write])) : [writes]
    for (const commit of commits) yield* wait(this.commit(owner, commit))
  }

  #space(name: string): string {
    return `${this.#kind}.${name}`
  }
}
