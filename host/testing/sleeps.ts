import type { Middleware } from '../kernel/calls/path.ts'
import type { FakeClock } from './clock.ts'

/**
 * Moves a fake clock to the end of each sleep, so that a test never waits for one. It waits for the host's other
 * services first, or a plugin's own timeout would beat every read of a file.
 */
export function skipSleeps(clock: FakeClock): Middleware {
  const ends = new Set<{ at: number }>()
  let busy = 0

  function skip(): void {
    if (busy || !ends.size) return
    clock.step(Math.min(...Array.from(ends, ({ at }) => at)))
    setImmediate(skip)
  }

  return (call, next) => {
    const output = next(call)
    if (!(output instanceof Promise) || !call.offer?.needs) return output
    const end = call.capability === 'timer.sleep' && { at: clock.monotonic() + (call.input as { ms: number }).ms }
    if (end) ends.add(end)
    else busy++
    setImmediate(skip)
    return output.finally(() => {
      if (end) ends.delete(end)
      else busy--
      setImmediate(skip)
    })
  }
}
