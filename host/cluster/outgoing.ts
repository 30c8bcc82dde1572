import type { Msg } from '@nats-io/transport-node'
import type { Call } from '../kernel/calls/call.ts'
import { cannotWait } from '../kernel/calls/faults.ts'
import { isFromHook } from '../kernel/events/hooks.ts'
import { parseLimits } from '../kernel/limits.ts'
import { now } from '../kernel/time.ts'
import { type Awaitable, after, attempt } from '../wire/awaitable.ts'
import { Fault } from '../wire/fault.ts'
import type { Blobs } from './blobs.ts'
import { late, mayRepeat, nowhere, outcomeUnknown, tooMuchContext } from './faults.ts'
import { type Request, readReply, writeRequest } from './frames.ts'
import { PULSES, Visit } from './incoming.ts'
import type { Link } from './link.ts'
import { checked, FAULT, headOf, type Terms, valueIn } from './messages.ts'

/** A plugin that runs on other nodes. */
export interface Target {
  name: string
  timeout: number
  single: boolean
  /** Tried when no node takes the call: gives a way to run it here, if that has become possible. */
  takeOver?(): Promise<((call: Call) => Awaitable<unknown>) | undefined>
}

/** How one try ends without an answer: it surely did not run, or it may have. */
const UNHEARD = Symbol('unheard')
const LOST = Symbol('lost')
const NO_RESPONDERS = 503

interface Pending {
  call: Call
  /** Pulses since its node last spoke of it. Counting them, and not the time, forgives a stall of this process. */
  quiet: number
  resolve(value: unknown): void
  reject(error: unknown): void
}

/** Sends calls and events to a plugin's queue group, and waits for what becomes of them. */
export class Outgoing {
  readonly #link: Link
  readonly #blobs: Blobs
  readonly #inbox: string
  readonly #pending = new Map<string, Pending>()
  #count = 0

  constructor(link: Link, blobs: Blobs) {
    this.#link = link
    this.#blobs = blobs
    this.#inbox = link.subject(`reply.${link.id}.`)
    link.listen(`${this.#inbox}*`, (message) => this.#hear(message))
  }

  send(call: Call, target: Target): Promise<unknown> {
    if (call.sync) throw cannotWait(call)
    return this.#send(call, target, call.parcel.encoded(false) as Uint8Array)
  }

  pulse(): void {
    for (const pending of this.#pending.values()) if (++pending.quiet > PULSES) pending.resolve(LOST)
  }

  close(): void {
    for (const { call } of this.#pending.values()) call.stop(outcomeUnknown(call.capability, 'this host has closed'))
  }

  async #send(call: Call, target: Target, input: Uint8Array): Promise<unknown> {
    const link = this.#link
    const limits = call.options.limits && parseLimits(call.options.limits)
    const timeout = limits?.timeout ?? target.timeout
    const start = now()
    const deadline = Math.min(start + timeout, call.parent?.deadline ?? Infinity)
    let mayHaveRun = false
    const expire = (): void => call.stop(late(call, target.name, timeout, mayHaveRun))
    const timer = timeout < Infinity ? setTimeout(expire, timeout) : undefined
    // A `single` plugin whose node has died is back once the lease has run out.
    const patience = target.single ? 2 * link.lease : link.silence
    try {
      for (let delay = 5, since = start; ; delay = Math.min(2 * delay, 200)) {
        let ending: unknown = UNHEARD
        let data = writeRequest(this.#request(call, limits, deadline), input, this.#blobs)
        if (data instanceof Promise) data = await call.race(data)
        if (!link.reconnected) {
          mayHaveRun = true
          ending = await this.#try(call, target.name, data)
        }
        if (ending !== UNHEARD && ending !== LOST) return ending
        mayHaveRun = false
        if (ending === LOST) {
          if (!mayRepeat(call) || call.options.retry === false)
            throw outcomeUnknown(call.capability, 'its node stopped answering')
          since = now()
        }
        const runHere = target.takeOver && (await call.race(target.takeOver()))
        if (runHere) {
          clearTimeout(timer)
          return runHere(call)
        }
        if (now() - since > patience) throw nowhere(target.name)
        await call.sleep(delay)
      }
    } finally {
      clearTimeout(timer)
    }
  }

  #try(call: Call, plugin: string, data: Uint8Array): Promise<unknown> {
    const link = this.#link
    const reply = this.#inbox + (this.#count++).toString(36)
    return new Promise((resolve, reject) => {
      if (call.stopped) throw call.stopped
      if (link.nats.isClosed()) throw nowhere(plugin)
      if (data.length > (link.nats.info?.max_payload ?? Infinity)) throw tooMuchContext(call)
      link.publish(link.subject(`call.${plugin}`), data, { reply })
      const end = (settle: (value: unknown) => void, value: unknown): void => {
        this.#pending.delete(reply)
        unwatch()
        if (value === LOST || call.stopped) link.publish(link.subject('cancel'), reply)
        settle(value)
      }
      const pending: Pending = {
        call,
        quiet: 0,
        resolve: (value) => end(resolve, value),
        reject: (error) => end(reject, error),
      }
      this.#pending.set(reply, pending)
      const unwatch = call.watch(pending.reject)
    })
  }

  #hear({ subject, data, headers }: Msg): Awaitable<void> {
    const pending = this.#pending.get(subject)
    if (!pending) return
    if (data.length === 0 && headers?.code === NO_RESPONDERS) return pending.resolve(UNHEARD)
    const [{ kind, fuel, memory }, wrapped] = readReply(data)
    const { call } = pending
    pending.quiet = 0
    if (kind === 'working') return
    if (kind === 'declined') return pending.resolve(UNHEARD)
    if (kind === 'progress') return after(valueIn(wrapped, this.#blobs), (value) => call.progress(value))
    // Its node has no more to say, however long a large value takes to read.
    pending.quiet = -Infinity
    call.fuel += fuel
    call.memory = memory
    const read = (): Awaitable<unknown> =>
      after(valueIn(wrapped, this.#blobs), (value) =>
        kind === 'fault' ? Fault.fromJSON(checked(FAULT, value)) : value,
      )
    return attempt(read, kind === 'fault' ? pending.reject : pending.resolve, () => pending.resolve(LOST))
  }

  #request(call: Call, limits: Terms['limits'], deadline: number): Request {
    const { caller, traceId, depth, cause, values, secrets, parent, offer } = call
    const { hooks } = this.#link.kernel
    const terms: Terms = { caller, depth }
    if (offer) terms.id = offer.capability.id
    else if (parent) terms.waits = true
    if (cause) terms.event = headOf(cause)
    if (limits) terms.limits = limits
    if (Object.keys(values).length) terms.values = values
    if (secrets) terms.secrets = secrets
    if (call.options.onProgress) terms.progress = true
    if (isFromHook(call)) terms.hooked = ['*']
    else if (offer && !hooks.isEmpty) terms.hooked = hooks.of(call).map(({ recipient }) => recipient.name)
    if (parent) terms.waiting = waitingFor(parent)
    return { terms, traceId, ms: Math.max(0, deadline - now()) }
  }
}

function waitingFor(call: Call): string[] {
  const above = call instanceof Visit ? call.waiting : call.parent ? waitingFor(call.parent) : []
  return call.shielded && call.to && !call.to.options.local ? [...above, call.to.name] : above
}
