import { Fault } from '../fault.ts'
import { endJobs, runJobs } from '../globals/promise.ts'
import { endTimers, runDueTimer, setAlarm } from '../globals/timers.ts'
import { endCalls, settleNext } from './calls.ts'
import { describe } from './failure.ts'
import { log } from './host.ts'

export type Outcome = { ok: true; value: unknown } | { ok: false; error: unknown }

/**
 * Runs jobs, timers and calls until a handler's result has settled, and then drops what is left.
 * It throws only what nothing could have caught: the error of a timer's or a microtask's callback.
 */
export function settle(result: unknown): Outcome {
  let outcome: Outcome | undefined
  Promise.resolve(result).then(
    (value) => {
      outcome = { ok: true, value }
    },
    (error) => {
      outcome = { ok: false, error }
    },
  )
  for (runJobs(); !outcome; runJobs()) {
    if (runDueTimer()) continue
    setAlarm((error) => {
      outcome = { ok: false, error }
    })
    if (!outcome && !settleNext()) outcome = { ok: false, error: stuck() }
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
