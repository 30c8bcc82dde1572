import { Fault } from '../fault.ts'
import { endJobs, runJobs } from '../globals/promise.ts'
import { endTimers, hasTimers, runDueTimer, setAlarm } from '../globals/timers.ts'
import { beginWaiting, endCalls, settleLoneCall, settleNext } from './calls.ts'
import { describe } from './failure.ts'
import { log } from './host.ts'

export type Outcome = { ok: true; value: unknown } | { ok: false; error: unknown }

/**
 * Runs jobs, timers and calls until a handler's result has settled, and then drops what is left.
 * It throws only what nothing could have caught: the error of a timer's or a microtask's callback.
 */
export function settle(result: unknown): Outcome {
  let outcome: Outcome | undefined
  const fail = (error: unknown): void => {
    outcome = { ok: false, error }
  }
  Promise.resolve(result).then((value) => {
    outcome = { ok: true, value }
  }, fail)
  for (runJobs(); !outcome; runJobs()) {
    if (runDueTimer() || (!hasTimers() && settleLoneCall()) || !beginWaiting()) continue
    // After the calls, so that an answer that is ready comes before a timeout.
    setAlarm(fail)
    if (!outcome && !settleNext()) fail(stuck())
  }
  endTimers()
  endCalls()
  endJobs((reason) => log('error', `A promise was rejected and not awaited: ${describe(reason)}`))
  return outcome
}

function stuck(): Fault {
  return new Fault(
    'never-settles',
    'The handler awaits a promise that nothing can settle. Timers and calls end with the call that began them.',
  )
}
