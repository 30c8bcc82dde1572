import type { Call } from '../../kernel/calls/call.ts'
import type { Event } from '../../kernel/events/envelope.ts'
import type { Kernel } from '../../kernel/kernel.ts'
import type { Scope } from '../../kernel/scope.ts'
import { now } from '../../kernel/time.ts'
import { attempt } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import type { Json } from '../../wire/json.ts'
import { abridge } from './abridge.ts'
import { Ring } from './ring.ts'
import { Traces } from './traces.ts'

const MAX_EVENTS = 200
const PAYLOAD_ROOM = 2000
/** Five minutes of them. */
const SAMPLES = { count: 150, everyMs: 2000 }

export type SeenEvent = Event<Json> & { at: number }

/** The calls to plugins that ended between two moments, and the plugins' memory at the second. */
export interface Sample {
  from: number
  to: number
  calls: number
  faults: number
  totalMs: number
  maxMs: number
  memory: number
}

const newSample = (from: number): Sample => ({ from, to: from, calls: 0, faults: 0, totalMs: 0, maxMs: 0, memory: 0 })

/** What has lately happened in a host, in bounded memory, so that the console has a past when it is opened. */
export class Activity {
  readonly traces = new Traces()
  readonly events = new Ring<SeenEvent>(MAX_EVENTS)
  /** Apart, so that no flood of other events hides one. */
  readonly denials = new Ring<SeenEvent>(MAX_EVENTS)
  readonly samples = new Ring<Sample>(SAMPLES.count)
  #sample = newSample(Date.now())

  /** It watches until `scope` is disposed of. */
  constructor(kernel: Kernel, scope: Scope) {
    scope.defer(kernel.bus.tap(({ event }) => this.#see(event)))
    scope.defer(
      kernel.path.intercept('observe', (call, next) => {
        const start = now()
        return attempt(
          () => next(call),
          (output) => {
            this.#ended(call, start)
            return output
          },
          (error) => {
            this.#ended(call, start, Fault.from(error))
            throw error
          },
        )
      }),
    )
    // Deliveries and phases do not take the path of calls.
    const onUsage = ({ ms }: { ms: number }, call: Call): void => {
      if (call.kind !== 'call') this.traces.add(call, now() - ms, ms, call.stopped)
    }
    kernel.usageListeners.add(onUsage)
    scope.defer(() => kernel.usageListeners.delete(onUsage))
    const sampling = setInterval(() => this.#endSample(kernel), SAMPLES.everyMs).unref()
    scope.defer(() => clearInterval(sampling))
  }

  #see(event: Event): void {
    const seen = { ...event, at: Date.now(), payload: abridge(event.payload, PAYLOAD_ROOM) }
    this.events.add(seen)
    if (event.topic === 'plugin.denied') this.denials.add(seen)
  }

  #ended(call: Call, start: number, fault?: Fault): void {
    const ms = now() - start
    this.traces.add(call, start, ms, fault)
    if (!call.offer?.plugin) return
    const sample = this.#sample
    sample.calls++
    if (fault) sample.faults++
    sample.totalMs += ms
    sample.maxMs = Math.max(sample.maxMs, ms)
  }

  #endSample({ plugins }: Kernel): void {
    const to = Date.now()
    const memory = [...plugins].reduce((sum, { release }) => sum + release.instances.memory, 0)
    this.samples.add({ ...this.#sample, to, memory })
    this.#sample = newSample(to)
  }
}
