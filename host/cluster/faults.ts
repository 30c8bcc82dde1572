import type { Call } from '../kernel/calls/call.ts'
import { Fault } from '../wire/fault.ts'
import { formatDuration } from '../wire/units.ts'

export const mayRepeat = ({ offer }: Call): boolean => !!offer && offer.capability.effects !== 'write'

const UNKNOWN = 'It may or may not have run: check before you try again.'

export function outcomeUnknown(what: string, reason: string): Fault {
  return new Fault('unavailable', `The outcome of ${what} is unknown: ${reason}.\n${UNKNOWN}`, {
    details: { outcome: 'unknown' },
  })
}

export const leaseLost = (plugin: string): Fault => outcomeUnknown(`the call to ${plugin}`, 'its node lost the lease')

export function late(call: Call, plugin: string, value: number, mayHaveRun: boolean): Fault {
  const unknown = mayHaveRun && !mayRepeat(call)
  const advice = unknown ? UNKNOWN : 'Raise it with --timeout, or with limits.timeout.'
  const message = `No node answered ${call.capability} in time: its limit is ${formatDuration(value)}.\n${advice}`
  return new Fault('timeout', message, {
    details: { plugin, limit: 'timeout', value, ...(unknown && { outcome: 'unknown' }) },
  })
}

export function foreign(place?: string): Fault {
  return new Fault('invalid-input', `It is not in the format of this Mortise${place ? `, at ${place}` : ''}.`)
}

export function nowhere(plugin: string): Fault {
  return new Fault('unavailable', `No node that can be reached is running ${plugin}. The call has not run.`, {
    transient: true,
    details: { plugin },
  })
}

export function tooMuchContext({ capability }: Call): Fault {
  return new Fault('too-large', `The values and secrets of the call to ${capability} must fit in one message of NATS.`)
}
