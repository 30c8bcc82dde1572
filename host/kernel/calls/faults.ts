import { Fault, type FaultCode } from '../../wire/fault.ts'
import { formatCount, formatDuration, formatSize } from '../../wire/units.ts'
import type { Call } from './call.ts'

const WORDING = {
  fuel: { code: 'out-of-fuel', what: 'ran out of fuel', format: formatCount },
  memory: { code: 'out-of-memory', what: 'ran out of memory', format: formatSize },
  timeout: { code: 'timeout', what: 'ran out of time', format: formatDuration },
} satisfies Record<string, { code: FaultCode; what: string; format(amount: number): string }>

export type CallLimit = keyof typeof WORDING

/** Where a call was when it failed, as words that follow a verb. */
export function whereIn({ kind, capability }: Call): string {
  return { call: `in ${capability}`, event: `on the event ${capability}`, lifecycle: `in its ${capability} phase` }[
    kind
  ]
}

/** The fault for a running call that has met one of its limits. */
export function limitReached(limit: CallLimit, call: Call): Fault {
  const { code, what, format } = WORDING[limit]
  const value = call.limits?.[limit] ?? Infinity
  const plugin = call.to?.name
  const advice = `Raise it with --${limit}, or with limits.${limit} in mortise.yaml or where the plugin is loaded.`
  return new Fault(code, `${plugin} ${what} ${whereIn(call)}: its limit is ${format(value)}.\n${advice}`, {
    details: { plugin, limit, value },
  })
}

export function cancellation({ capability }: Call): Fault {
  return new Fault('cancelled', `The call to ${capability} was cancelled by its caller.`)
}

export function cannotWait({ capability }: Call): Fault {
  return new Fault(
    'unavailable',
    `${capability} cannot answer at once, and its caller cannot wait.\n` +
      "callSync and plugins in the 'sync' placement reach only what is idle and synchronous. Use call, and another placement.",
  )
}
