import { Call } from '../kernel/calls/call.ts'
import { Parcel } from '../kernel/calls/parcel.ts'
import { Envelope } from '../kernel/events/envelope.ts'
import type { Release } from '../kernel/plugins/release.ts'
import { now, pause } from '../kernel/time.ts'
import { type Awaitable, attempt } from '../wire/awaitable.ts'
import { decode } from '../wire/codec.ts'
import { Answers, STOP } from './answers.ts'
import type { Answer, Request } from './boundary.ts'
import { Tickets } from './tickets.ts'

/** Turns what one instance asks into calls and events. */
export class Exchange {
  readonly #release: Release
  readonly #answers: Answers
  #tickets: Tickets | undefined

  constructor(release: Release) {
    this.#release = release
    this.#answers = new Answers(release)
  }

  /** `call` is the one that the instance is running. */
  answer(request: Request, call: Call): Awaitable<Answer> {
    const time = now()
    if (!call.live(time)) return STOP
    // The host's work for a guest is not cut into slices, so each request is a chance to give the thread back.
    const turn = request.sync ? undefined : pause(time)
    if (turn) return turn.then(() => this.answer(request, call))
    try {
      const answer = this.#perform(request, call)
      if (!(answer instanceof Promise)) return answer
      return call.await(answer).catch(() => STOP)
    } catch (error) {
      return this.#answers.failure(error)
    }
  }

  /** The guest has left. */
  end(): void {
    this.#tickets?.cancelAll()
  }

  #perform(request: Request, call: Call): Awaitable<Answer> {
    const { path, bus } = this.#release.plugin.kernel
    const { op, ticket } = request
    if (op === 'next') return this.#tickets?.next(call) ?? { fuel: 0 }
    if (op === 'cancel') {
      this.#tickets?.cancel(ticket)
      return { fuel: 0 }
    }
    const parcel = new Parcel(decode(request.input, 'input'), request.input.length)
    const child = new Call('call', request.name, parcel, call)
    child.sync = request.sync
    if (op === 'begin') {
      this.#tickets ??= new Tickets(this.#answers)
      call.awaiting = undefined
      return { ticket: this.#tickets.begin(child, () => this.#settle(child, () => path.send(child))), fuel: 0 }
    }
    if (op === 'call') {
      call.awaiting = [child]
      return this.#settle(child, () => path.send(child))
    }
    this.#release.require(`emit:${request.name}`, child)
    const envelope = new Envelope(request.name, parcel.value, this.#release.name, call)
    envelope.size = parcel.size
    if (op === 'emit') {
      const stored = bus.emit(envelope)
      if (!stored || request.sync) return { fuel: 0 }
      call.awaiting = undefined
      return stored.then(
        () => ({ fuel: 0 }),
        (error) => this.#answers.failure(error),
      )
    }
    call.awaiting = [child]
    return this.#settle(child, () => bus.dispatch(envelope, child))
  }

  #settle(child: Call, send: () => Awaitable<unknown>): Awaitable<Answer> {
    return attempt(
      send,
      (value) => this.#answers.success(value, child),
      (error) => this.#answers.failure(error, child),
    )
  }
}
