import type { Call } from '../kernel/calls/call.ts'
import { breakDeadlock } from '../kernel/calls/deadlock.ts'
import { type Awaitable, after } from '../wire/awaitable.ts'
import { Fault } from '../wire/fault.ts'
import type { Answers } from './answers.ts'
import type { Answer } from './boundary.ts'

/** The host holds the input and then the result of each begun call, so both their number and their bytes are bounded. */
const MAX_BEGUN = 256
const MAX_HELD_BYTES = 64 * 2 ** 20

/** The calls that one instance has begun and not yet collected. */
export class Tickets {
  readonly #answers: Answers
  readonly #running = new Map<number, Call>()
  /** In the order in which they ended. */
  readonly #ended = new Map<number, Answer>()
  /** A cancelled call counts until it has really ended, or a guest could pile them up. */
  #unsettled = 0
  #bytes = 0
  #last = 0
  #wake: (() => void) | undefined

  constructor(answers: Answers) {
    this.#answers = answers
  }

  begin(call: Call, send: () => Awaitable<Answer>): number {
    const { size } = call.parcel
    if (this.#unsettled + this.#ended.size >= MAX_BEGUN || this.#bytes + size > MAX_HELD_BYTES) throw tooMany()
    const ticket = ++this.#last
    this.#running.set(ticket, call)
    this.#unsettled++
    this.#bytes += size
    after(send(), (answer) => {
      this.#unsettled--
      this.#bytes -= size
      if (!this.#running.delete(ticket)) return
      const kept = this.#bytes + sizeOf(answer) > MAX_HELD_BYTES ? this.#answers.failure(tooMany(), call) : answer
      this.#bytes += sizeOf(kept)
      this.#ended.set(ticket, kept)
      this.#wake?.()
    })
    return ticket
  }

  /** The next call to end, with its ticket, or an answer with none if there is no call left. */
  next(waiter: Call): Awaitable<Answer> {
    for (const [ticket, answer] of this.#ended) {
      this.cancel(ticket)
      return { ...answer, ticket }
    }
    if (this.#running.size === 0) return { fuel: 0 }
    const ended = new Promise<void>((resolve) => {
      this.#wake = resolve
    })
    waiter.awaiting = [...this.#running.values()]
    breakDeadlock(waiter)
    return ended.then(() => (waiter.stopped ? { fuel: 0 } : this.next(waiter)))
  }

  cancel(ticket: number): void {
    const answer = this.#ended.get(ticket)
    if (answer) this.#bytes -= sizeOf(answer)
    this.#ended.delete(ticket)
    const call = this.#running.get(ticket)
    this.#running.delete(ticket)
    call?.cancel()
  }

  cancelAll(): void {
    for (const ticket of [...this.#running.keys(), ...this.#ended.keys()]) this.cancel(ticket)
    this.#wake = undefined
    // Otherwise a ticket would tell a per-call plugin of the calls before.
    if (this.#unsettled === 0) this.#last = 0
  }
}

const sizeOf = ({ value, fault }: Answer): number => (value ?? fault?.details ?? '').length

function tooMany(): Fault {
  const most = `${MAX_BEGUN} calls, or ${MAX_HELD_BYTES / 2 ** 20} MiB of their values`
  return new Fault('overloaded', `A plugin may have begun ${most}. Collect some with next first.`)
}
