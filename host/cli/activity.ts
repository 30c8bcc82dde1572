// What happens in a host, as lines for whoever is writing a plugin.
import type { NodeHost as Host } from '../create-host.ts'
import type { Call } from '../kernel/calls/call.ts'
import { attempt } from '../wire/awaitable.ts'
import { Fault } from '../wire/fault.ts'
import { stringify } from '../wire/json.ts'
import { printable } from '../wire/printable.ts'
import { clip } from '../wire/problem.ts'
import { note } from './terminal.ts'

/** Enough to recognise a value by, on one line. */
const MAX_VALUE_LENGTH = 120

/** These are shown in other ways, or would only be noise. */
const QUIET_CALLS = new Set(['log.write', 'clock.now', 'random.bytes'])
const QUIET_TOPICS = /^log\.|^plugin\.(registered|loaded|initialized|started|swapped|stopped|unloaded|failed)$/

/** One thing that happened. Its later lines are indented, so that none can pass for another entry. */
export function show(what: string, text: string): void {
  note(`${what.padEnd(8)} ${text.replaceAll('\n', `\n${' '.repeat(9)}`)}`)
}

/** Shows every call, event and denial from now on. */
export function showActivity(host: Host): void {
  host.intercept('observe', (call, next) => {
    if (QUIET_CALLS.has(call.capability)) return next(call)
    const start = performance.now()
    const ended = (outcome: string): void => showCall(call, outcome, performance.now() - start)
    return attempt(
      () => next(call),
      (output) => {
        ended('ok')
        return output
      },
      (error) => {
        ended(Fault.from(error).code)
        throw error
      },
    )
  })
  host.on<{ message: string }>('*', ({ topic, source, payload }) => {
    if (topic === 'plugin.denied') show('denied', payload.message)
    else if (!QUIET_TOPICS.test(topic)) show('event', `${source}: ${topic} ${glimpse(payload)}`)
  })
}

function showCall({ caller, capability, input, fuel, offer }: Call, outcome: string, ms: number): void {
  const id = printable(clip(offer?.capability.id ?? capability, MAX_VALUE_LENGTH))
  const cost = [...(fuel ? [`${fuel.toLocaleString('en')} fuel`] : []), `${ms.toFixed(1)} ms`]
  show('call', `${caller} -> ${id} ${glimpse(input)}: ${[outcome, ...cost].join(', ')}`)
}

function glimpse(value: unknown): string {
  return printable(clip(stringify(value), MAX_VALUE_LENGTH))
}
