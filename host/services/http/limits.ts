import type { Release } from '../../kernel/plugins/release.ts'
import { Fault } from '../../wire/fault.ts'
import { formatDuration, formatSize } from '../../wire/units.ts'

const WORDING = {
  httpConnect: 'could not connect in time',
  httpSilence: 'heard nothing from the server for too long',
  httpTimeout: 'took too long over a request',
  httpBody: 'was sent a body that is too large',
}

export function httpLimitReached(limit: keyof typeof WORDING, { name, limits }: Release): Fault {
  const value = limits[limit]
  const isSize = limit === 'httpBody'
  const amount = isSize ? formatSize(value) : formatDuration(value)
  const advice = `Raise it with limits.${limit} in mortise.yaml or where the plugin is loaded.`
  return new Fault(isSize ? 'too-large' : 'timeout', `${name} ${WORDING[limit]}: its limit is ${amount}.\n${advice}`, {
    details: { plugin: name, limit, value },
    transient: !isSize,
  })
}
