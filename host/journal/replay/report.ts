import type { Exit, Request, Result } from '../../sandbox/boundary.ts'
import type { Encoded } from '../../wire/codec.ts'
import { stringify } from '../../wire/json.ts'
import { printable } from '../../wire/printable.ts'
import { formatCount } from '../../wire/units.ts'
import { readable } from '../spelling.ts'
import type { Visit } from './visits.ts'

export interface Difference {
  file: string
  /** The `seq` of the entry that the replay did not bear out, and of the one at which that call began. */
  entry: number
  began: number
  plugin: string
  /** The capability, the topic or the phase. */
  name: string
  what: 'host call' | 'result' | 'fuel' | 'memory'
  recorded: string
  replayed: string
}

/** What a replay found. */
export interface Report {
  /** The calls, events and phases that were run again. */
  replayed: number
  /** What those burned. */
  fuel: { recorded: number; replayed: number }
  /** The first, or for a new build all. */
  differences: Difference[]
  /** What was not checked, and why. */
  notes: string[]
}

/** Where and how a visit went otherwise. */
export type Finding = Pick<Difference, 'entry' | 'what' | 'recorded' | 'replayed'>

/** What one side may take of a report. Two long ones are shown from just before where they part. */
const SHOWN = 400

export function differenceOf({ journal, enter, instance }: Visit, finding: Finding): Difference {
  const { recorded, replayed } = finding
  let parting = 0
  while (parting < recorded.length && recorded[parting] === replayed[parting]) parting++
  const from = parting < SHOWN * 0.75 ? 0 : parting - SHOWN / 4
  const cut = (text: string): string =>
    `${from ? '…' : ''}${text.slice(from, from + SHOWN)}${text.length > from + SHOWN ? '…' : ''}`.toWellFormed()
  const where = { file: journal.file, began: enter.seq, plugin: instance.plugin.plugin, name: enter.name }
  return { ...where, ...finding, recorded: cut(recorded), replayed: cut(replayed) }
}

/** A value as people read it. With `sorted`, the same for any two that are equal. */
export function wordsOf(encoded: Encoded | undefined, sorted = false): string {
  const value = readable(encoded)
  if (value === undefined) return encoded?.length ? `(no value) ${stringify(encoded)}` : ''
  return sorted ? JSON.stringify(JSON.parse(stringify(value)), inOrder) : stringify(value)
}

function inOrder(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
}

export function requestWords({ op, name, input, ticket }: Omit<Request, 'sync'>, sorted = false): string {
  return [op, name, op === 'cancel' ? ticket : wordsOf(input, sorted)].filter((part) => part !== '').join(' ')
}

const ENDS: Record<string, string | undefined> = {
  stopped: 'it was stopped',
  fuel: 'it ran out of fuel',
  memory: 'it ran out of memory',
  crashed: 'it crashed',
}

export function resultWords(result: Result | undefined, sorted = false): string {
  if (!result?.fault) return wordsOf(result?.value, sorted)
  const { code, message, details, transient } = result.fault
  return `it failed: ${code}: ${message} ${wordsOf(details, sorted)}`.trimEnd() + (transient ? ' (transient)' : '')
}

/** `result` is the words for what it returned, if it did. */
export function endWords({ end, fault }: Pick<Exit, 'end' | 'fault'>, result: string): string {
  return Object.hasOwn(ENDS, end) ? `${ENDS[end]}${fault ? `: ${fault.message}` : ''}` : result
}

/** A report as lines for a terminal or a failing test. */
export function reportWords({ replayed, fuel, differences, notes }: Report, isTrial: boolean): string {
  const lines = differences.flatMap(({ file, entry, began, plugin, name, what, recorded, replayed }) => [
    `${file}: entry ${entry}: the ${what} differs, in ${name} of ${plugin}, which began at entry ${began}`,
    `  recorded: ${recorded}`,
    `  replayed: ${replayed}`,
  ])
  lines.push(...notes.map((note) => `note: ${note}`))
  const count = `${formatCount(replayed)} ${replayed === 1 ? 'call' : 'calls'} into plugins`
  if (isTrial) {
    const change = fuel.recorded ? (100 * (fuel.replayed - fuel.recorded)) / fuel.recorded : 0
    const percent = `${change < 0 ? '' : '+'}${change.toFixed(1)}%`
    lines.push(`Replayed ${count}: ${differences.length ? formatCount(differences.length) : 'none'} changed.`)
    lines.push(`Fuel went from ${formatCount(fuel.recorded)} to ${formatCount(fuel.replayed)} (${percent}).`)
  } else if (differences.length === 0) {
    lines.push(`Replayed ${count} with no difference. They burned ${formatCount(fuel.replayed)} fuel.`)
  }
  return lines.map((line) => printable(line)).join('\n')
}
