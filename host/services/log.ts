import * as v from 'valibot'
import { type Kernel, LOG_LEVELS, type LogEntry } from '../kernel/kernel.ts'
import { now } from '../kernel/time.ts'
import { Fault } from '../wire/fault.ts'
import { printable } from '../wire/printable.ts'
import { clip } from '../wire/problem.ts'
import { shape } from '../wire/shape.ts'
import { weigh } from '../wire/weight.ts'

/** A long stack trace fits. A longer message is cut. */
const MAX_MESSAGE_LENGTH = 8192
const MAX_FIELDS = { items: 1000, bytes: 16_384 }
/** A plugin may write this many entries at once, and this many each second after that. */
const BURST = 1000
const PER_SECOND = 100

interface Write {
  level?: LogEntry['level'] | null
  message: string
  fields?: Record<string, unknown> | null
}

const WRITE = v.object({
  level: v.nullish(v.picklist(LOG_LEVELS)),
  message: v.string(),
  fields: v.nullish(v.looseObject({})),
})

/** When the entries so far will have been earned. */
const newAllowance = (): { earnedAt: number; warnedAt: number } => ({ earnedAt: 0, warnedAt: -Infinity })

export function serveLog(kernel: Kernel): void {
  kernel.registry.serve<Write>('log.write', {
    effects: 'write',
    input: shape(WRITE),
    run(input, call): null {
      const { from, parent } = call
      const level = input.level ?? 'info'
      const message = printable(clip(input.message, MAX_MESSAGE_LENGTH), { multiline: true })
      // It becomes the message of the trap that follows, or is logged when the guest returns after all.
      if (level === 'fatal' && parent && !from.trusted) {
        parent.lastWords = message
        return null
      }
      const allowance = from.scope.local(newAllowance)
      const time = now()
      if (allowance.earnedAt - time > (BURST * 1000) / PER_SECOND) {
        const words = `logs over ${PER_SECOND} entries a second, so some are dropped.`
        if (time - allowance.warnedAt > 60_000) {
          allowance.warnedAt = time
          kernel.warn(from.name, `It ${words}`)
        }
        throw new Fault('overloaded', `${from.name} ${words}`)
      }
      allowance.earnedAt = Math.max(allowance.earnedAt, time) + 1000 / PER_SECOND
      const entry = { plugin: from.name, level, message, ...(input.fields && { fields: bounded(input.fields) }) }
      kernel.log(entry)
      kernel.bus.announce('log.written', entry, call)
      return null
    },
  })
}

function bounded(fields: Record<string, unknown>): Record<string, unknown> {
  const { items, bytes } = weigh(fields, MAX_FIELDS.items)
  return items <= MAX_FIELDS.items && bytes <= MAX_FIELDS.bytes ? fields : { dropped: 'The fields were too large.' }
}

/** The log of a host that was given no `onLog`. Each line starts with the plugin's name, so none passes for another's. */
export function logProblems({ plugin, level, message }: LogEntry): void {
  if (level !== 'debug' && level !== 'info') console.error('%s', message.replace(/^/gm, `[${plugin}] ${level}: `))
}
