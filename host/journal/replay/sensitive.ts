import { isServiceId } from '../../kernel/manifest.ts'
import { asText } from '../../wire/problem.ts'
import type { AskLine, Line } from '../entries.ts'
import { INPUT, readable, VALUE } from '../spelling.ts'

/** Each line of the list names this many things. */
const MAX_NAMED = 12

type Fields = Record<string, unknown>
type Holding = [what: string, names: unknown[]]

const fieldsOf = (value: unknown): Fields => (typeof value === 'object' && value !== null ? (value as Fields) : {})

/** What someone should know of these lines before passing them on. It names values, and quotes none. */
export function sensitiveIn(lines: Line[]): string[] {
  const plugins = new Map<number, string>()
  const held = new Map<string, Set<string>>()
  for (const line of lines) {
    if (line.type === 'plugin') plugins.set(line.release, line.plugin)
    for (const [what, names] of holdingsOf(line, plugins)) {
      for (const name of names) if (name !== undefined) held.set(what, (held.get(what) ?? new Set()).add(asText(name)))
    }
  }
  return [...held].map(([what, names]) => {
    const more = names.size > MAX_NAMED ? `, and ${names.size - MAX_NAMED} more` : ''
    return `${what}: ${[...names].slice(0, MAX_NAMED).join(', ')}${more}`
  })
}

function holdingsOf(line: Line, plugins: Map<number, string>): Holding[] {
  switch (line.type) {
    case 'plugin':
      return [
        ['the code of', [line.plugin]],
        ['the configuration of', Object.keys(fieldsOf(line.config)).map((key) => `${line.plugin} (${key})`)],
      ]
    case 'instance':
      return line.memory
        ? [['the memory, with whatever earlier calls left in it, of', [plugins.get(line.release)]]]
        : []
    case 'enter':
      if (line.kind === 'call') return [['the inputs and results of', [line.name]]]
      if (line.kind === 'event') return [['the payloads of', [line.name]]]
      return ['save', 'restore'].includes(line.name) ? [['the saved state of', [line.plugin]]] : []
    case 'call':
      return [['the inputs and results of', [line.capability.replace(/^[^/]*\//, '')]]]
    case 'event':
      return [['the payloads of', [line.topic]]]
    case 'ask':
      return line.name ? [askedIn(line)] : []
    default:
      return []
  }
}

function askedIn(ask: AskLine): Holding {
  const { name, op } = ask
  const [input, value] = [INPUT.read(ask), VALUE.read(ask)].map((encoded) => fieldsOf(readable(encoded)))
  if (op === 'emit' || op === 'dispatch') return ['the payloads of', [name]]
  if (!isServiceId(name)) return ['the inputs and results of', [name]]
  if (name === 'env.list') return ['the values of the variables', Object.keys(value)]
  if (name === 'call.context') return ["the call's values", Object.keys(fieldsOf(value.values))]
  const holdings: Record<string, Holding> = {
    env: ['the values of the variables', [input.name]],
    http: ['requests to and responses from', [URL.parse(asText(input.url))?.host]],
    fs: ['the names and contents of the files', [input.path, input.from, input.to]],
    kv: ['what kv holds under', [input.key ?? `${asText(input.prefix ?? '')}*`]],
    context: ['the context sections', [input.section]],
  }
  const [service] = name.split('.')
  return Object.hasOwn(holdings, service) ? holdings[service] : ['what passed through', [name]]
}
