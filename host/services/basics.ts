import * as v from 'valibot'
import type { Kernel } from '../kernel/kernel.ts'
import { now } from '../kernel/time.ts'
import { shape } from '../wire/shape.ts'

/** As much as `crypto.getRandomValues` gives at once. */
const MAX_RANDOM_BYTES = 65_536

/** What every plugin may ask: about itself, about its call, the time and chance. */
export function serveBasics({ registry, clock }: Kernel): void {
  registry.serve('config.get', { effects: 'read', run: (_, { from }) => from.config.value })

  registry.serve('call.context', {
    effects: 'read',
    run(_, call): object {
      const { from, parent, traceId, values } = call
      const left = (parent?.deadline ?? Infinity) - now()
      return {
        plugin: from.name,
        caller: parent?.kind === 'event' ? parent.cause?.event.source : (parent?.caller ?? 'host'),
        traceId,
        deadline: left < Infinity ? Math.floor(clock.now() + left) : null,
        values,
        configVersion: from.config.version,
      }
    },
  })

  registry.serve('call.progress', { effects: 'none', run: (value, { parent }) => parent?.progress(value) })

  registry.serve('clock.now', { effects: 'read', run: () => ({ ms: clock.now(), monotonic: clock.monotonic() }) })

  registry.serve<{ length: number }>('random.bytes', {
    effects: 'read',
    input: shape(v.object({ length: v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(MAX_RANDOM_BYTES)) })),
    run: ({ length }) => crypto.getRandomValues(new Uint8Array(length)),
  })
}
