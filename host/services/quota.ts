import type { Release } from '../kernel/plugins/release.ts'
import { type Awaitable, perform, type Steps, wait } from '../wire/awaitable.ts'
import { Fault } from '../wire/fault.ts'
import { formatSize } from '../wire/units.ts'

/** The bytes that one service keeps for a plugin. */
export type Account = (owner: Release) => Awaitable<number>

/** A plugin has one `storage` limit, on which its keys, its jobs and its files all draw. */
export class Quota {
  readonly #accounts: Account[] = []

  add(account: Account): Account {
    this.#accounts.push(account)
    return account
  }

  /** The most that one account may hold, given what the others do. */
  roomFor(account: Account, owner: Release): Awaitable<number> {
    return perform(this.#subtract(account, owner))
  }

  *#subtract(own: Account, owner: Release): Steps<number> {
    let room = owner.limits.storage
    for (const account of this.#accounts) if (account !== own) room -= yield* wait(account(owner))
    return room
  }
}

export function storageFull({ name, limits }: Release): Fault {
  const advice = 'Delete something, or raise limits.storage in mortise.yaml or where the plugin is loaded.'
  return new Fault('too-large', `${name} ran out of storage: its limit is ${formatSize(limits.storage)}.\n${advice}`, {
    details: { plugin: name, limit: 'storage', value: limits.storage },
  })
}
