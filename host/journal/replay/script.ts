import type { Disposer } from '../../kernel/scope.ts'
import type { Answer, Entry, Exit, Request, Result, World } from '../../sandbox/boundary.ts'
import type { Finding } from './report.ts'
import { entryOf, type Visit } from './visits.ts'

export const STOP: Answer = { stop: true, fuel: 0 }

/** The world of one visit, made from a journal, and the judge of what the guest does in it. */
export abstract class Script implements World {
  readonly entry: Entry
  protected readonly visit: Visit
  /** A world never throws. What was wrong with the journal waits here until the guest has left. */
  #damage: unknown

  /** `most` is the fuel after which the guest has surely gone astray. A recorded stop comes first. */
  constructor(visit: Visit, most: number) {
    const { exit, asks } = visit
    const stopsAtSlice = exit?.end === 'stopped' && !asks.some(({ stop }) => stop)
    this.visit = visit
    this.entry = entryOf(visit)
    this.entry.stopAt = stopsAtSlice ? exit.fuel : most
  }

  ask(request: Request): Answer {
    try {
      return this.answer(request)
    } catch (error) {
      this.#damage ??= error
      return STOP
    }
  }

  poll(): boolean {
    return true
  }

  watch(): Disposer {
    return (): void => {}
  }

  verdict(exit: Exit): Finding | undefined {
    if (this.#damage) throw this.#damage
    return this.judge(exit)
  }

  abstract take(result: Result): void
  protected abstract answer(request: Request): Answer
  protected abstract judge(exit: Exit): Finding | undefined
}
