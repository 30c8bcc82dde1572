import type { SessionEntry } from '../../agent/sessions/entries.ts'
import { counted } from '../../wire/problem.ts'
import { timeWords } from './style.ts'

/** An entry for people to read, or nothing for one that only keeps order. It is not yet printable. */
export function entryWords(entry: SessionEntry): string | undefined {
  switch (entry.type) {
    case 'setup':
      return `${entry.settings?.model ?? entry.model}, ${entry.mode}, with ${entry.tools.map(({ name }) => name).join(' ')}`
    case 'user':
    case 'note':
      return entry.text
    case 'reply':
      return [entry.text, ...entry.calls.map((call) => `-> ${call.name} ${call.arguments}`)].filter(Boolean).join('\n')
    case 'failure':
      return entry.fault.message
    case 'compaction':
      return `In place of ${counted(entry.dropped, 'message')}: ${entry.text}`
    case 'decision':
      return `${entry.allowed ? 'allowed' : 'refused'} by the ${entry.by}: ${entry.plugin}, ${entry.kind}, ${entry.target}`
    case 'change':
      return `${entry.path}, by ${entry.plugin}`
    case 'result':
      return `(${timeWords(entry.ms)}) ${entry.text}`
    case 'end':
      return entry.message ?? entry.reason
    default:
      return undefined
  }
}
