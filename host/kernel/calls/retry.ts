import type { Awaitable } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import type { Call } from './call.ts'
import type { Next } from './path.ts'

const DELAYS_MS = [200, 400, 800]
/** So that callers who failed together do not return together. */
const JITTER = 0.25

/**
 * Tries again when a plugin says that its failure is transient. The host's own refusals are left to the caller, since
 * retrying `overloaded` would add to the load.
 */
export function withRetry(call: Call, provide: Next, tries = 0): Awaitable<unknown> {
  const { offer, options } = call
  const allowed = options.retry ?? offer?.capability.effects !== 'write'
  if (!allowed || call.sync || offer?.needs || tries === DELAYS_MS.length) return provide(call)

  const again = (error: unknown): Promise<unknown> => {
    if (!(error instanceof Fault && error.code === 'failed' && error.transient) || options.signal?.aborted) throw error
    const delay = DELAYS_MS[tries] * (1 + JITTER * (2 * Math.random() - 1))
    return call.sleep(delay).then(() => withRetry(call, provide, tries + 1))
  }
  try {
    const output = provide(call)
    return output instanceof Promise ? output.catch(again) : output
  } catch (error) {
    return again(error)
  }
}
