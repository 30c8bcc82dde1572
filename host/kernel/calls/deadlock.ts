import { Fault } from '../../wire/fault.ts'
import type { Call } from './call.ts'

/**
 * Called when `start` begins to wait. A wait ends when any one of the calls that it is for does, so it is hopeless only
 * if all that can be reached from it wait too. Then the nearest call that stands in a queue is refused.
 */
export function breakDeadlock(start: Call): void {
  const reached = new Set([start])
  for (const call of reached) {
    const blockers = call.stopped ? [] : call.queue ? [...call.queue.running] : (call.awaiting ?? [])
    if (blockers.length === 0) return
    for (const blocker of blockers) reached.add(blocker)
  }
  const victim = [...reached].find((call) => call.queue)
  victim?.stop(deadlock(victim, [...reached]))
}

export function deadlock(victim: Call, cycle: Call[]): Fault {
  const plugins = [...new Set(cycle.flatMap((call) => call.to?.name ?? []))]
  return new Fault(
    'deadlock',
    `${victim.capability} would wait for ever: it needs a plugin that is waiting for it (${plugins.join(', ')}).\n` +
      'Break the cycle with an event, or give the plugin instances: pool.',
    { details: { plugins } },
  )
}
