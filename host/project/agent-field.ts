import {
  checked,
  type Field,
  fields,
  list,
  mapping,
  oneOf,
  optional,
  parsed,
  quantity,
  text,
} from '../kernel/fields.ts'
import { checkName } from '../kernel/manifest.ts'
import { isPattern } from '../kernel/pattern.ts'
import { parseGrant } from '../kernel/permission.ts'
import { Fault } from '../wire/fault.ts'
import { parseCount } from '../wire/units.ts'
import { type AgentSettings, BUNDLED_TOOLS, MODES } from './agent.ts'

export function positiveCount(value: number | string): number {
  const count = parseCount(value)
  if (count < 1) throw new Fault('invalid-input', `${value} leaves nothing to run on. Write 1 or more.`)
  return count
}

export function baseUrl(value: string): string {
  if (/^https?:\/\//i.test(value) && URL.canParse(value)) return value
  throw new Fault('invalid-input', 'Write an http or https URL, such as http://localhost:8080/v1.')
}

const plugin = optional(parsed(text, checkName))
const count = optional(parsed(quantity, positiveCount))
const pattern = checked(text, (value) => !isPattern(value) && 'Write an id or a pattern, such as weather.*.')
const host = checked(
  text,
  (words) => parseGrant(words).kind !== 'net' && 'Only net:HOST is granted here, to web.fetch.',
)

export const agentField: Field<AgentSettings> = fields({
  loop: plugin,
  model: plugin,
  memory: plugin,
  policy: plugin,
  session: plugin,
  tools: optional(list(pattern)),
  bundled: optional(list(oneOf(BUNDLED_TOOLS))),
  grant: optional(list(host)),
  mode: optional(oneOf(MODES)),
  system: optional(text),
  chat: optional(
    fields({
      model: optional(text),
      baseUrl: optional(parsed(text, baseUrl)),
      keyVariable: optional(text),
      window: count,
      settings: optional(mapping),
    }),
  ),
  maxSteps: count,
  maxTokens: count,
})
