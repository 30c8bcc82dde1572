import { Fault } from '../../wire/fault.ts'
import { formatSize } from '../../wire/units.ts'
import type { Instances } from './instances.ts'

/** One budget for the memory of all instances. It is kept by retiring idle ones and refusing new ones, never by force. */
export class MemoryBudget {
  readonly limit: number
  used = 0
  /** Those that have an instance. */
  readonly holders = new Set<Instances>()
  #reclaiming: Promise<void> | undefined

  constructor(limit: number) {
    this.limit = limit
  }

  get isSpent(): boolean {
    return this.used >= this.limit
  }

  /** Retires instances, the longest unused first, until the budget holds again or no more can go. */
  reclaim(): Promise<void> {
    this.#reclaiming ??= this.#retireOldest().finally(() => {
      this.#reclaiming = undefined
    })
    return this.#reclaiming
  }

  refusal(plugin: string): Fault {
    return new Fault(
      'overloaded',
      `There is no room for an instance of ${plugin}: plugins hold ${formatSize(this.used)}, and the host's budget is ` +
        `${formatSize(this.limit)}.\nRaise memory in createHost, or let plugins save their state so that they can retire.`,
      { transient: true },
    )
  }

  async #retireOldest(): Promise<void> {
    for (const holder of [...this.holders].sort((a, b) => a.lastUsed - b.lastUsed)) {
      if (!this.isSpent) return
      await holder.retire()
    }
  }
}
