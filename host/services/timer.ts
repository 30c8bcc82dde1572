import * as v from 'valibot'
import type { Kernel } from '../kernel/kernel.ts'
import { isId } from '../kernel/pattern.ts'
import type { Disposer } from '../kernel/scope.ts'
import { decode, encode } from '../wire/codec.ts'
import { Fault } from '../wire/fault.ts'
import { shape } from '../wire/shape.ts'

/** A plugin that has more to schedule keeps a list of its own, and one timer. */
const MAX_TIMERS = 64
/** The host holds a payload for as long as its timer runs. */
const MAX_PAYLOAD_BYTES = 16_384
/** Each tick costs the host work that no fuel pays for, so a shorter period is rounded up. */
const MIN_PERIOD_MS = 10

/** Engines fire a longer timer at once. */
export const DELAY = v.pipe(v.number(), v.minValue(0), v.maxValue(2 ** 31 - 1))

const NAME = v.pipe(
  v.string(),
  v.check((name) => isId(`timer.${name}`), 'words of letters, digits, _ and -, joined by dots'),
)
const START = v.object({ name: NAME, ms: DELAY, once: v.nullish(v.boolean()), payload: v.optional(v.unknown()) })

const newTimers = (): Map<string, Disposer> => new Map()

export function serveTimer({ registry, clock, bus }: Kernel): void {
  registry.serve<{ ms: number }>('timer.sleep', {
    effects: 'none',
    input: shape(v.object({ ms: DELAY })),
    waits: true,
    run: ({ ms }, call) => call.sleep(ms, clock),
  })

  registry.serve<v.InferInput<typeof START>>('timer.start', {
    effects: 'write',
    input: shape(START),
    run({ name, ms, once, payload }, { from }): null {
      const timers = from.scope.local(newTimers)
      if (timers.size >= MAX_TIMERS && !timers.has(name)) {
        throw new Fault('overloaded', `${from.name} has ${MAX_TIMERS} timers, which is the most. Stop one first.`)
      }
      const kept = encode(payload, 'input')
      if (kept.length > MAX_PAYLOAD_BYTES) {
        throw new Fault('too-large', `A timer's payload may have ${MAX_PAYLOAD_BYTES} bytes. Keep more in kv.`)
      }
      timers.get(name)?.()

      const delay = once ? ms : Math.max(ms, MIN_PERIOD_MS)
      const tick = (): void => {
        if (once) stop()
        else cancel = clock.after(delay, tick)
        // A plugin that has fallen behind misses ticks, so that they do not crowd out its other events.
        if (once || from.plugin.inbox.listener.depth < MAX_TIMERS) {
          bus.announce(`timer.${name}`, decode(kept, 'input'), undefined, from.name)
        }
      }
      let cancel = clock.after(delay, tick)
      const stop = from.scope.defer(() => {
        cancel()
        timers.delete(name)
      })
      timers.set(name, stop)
      return null
    },
  })

  registry.serve<{ name: string }>('timer.stop', {
    effects: 'write',
    input: shape(v.object({ name: NAME })),
    run({ name }, { from }): null {
      from.scope.local(newTimers).get(name)?.()
      return null
    },
  })
}
