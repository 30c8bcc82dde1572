// A journal for people to read. Nothing here runs a plugin.
import { isServiceId } from '../../kernel/manifest.ts'
import { printable } from '../../wire/printable.ts'
import { clip } from '../../wire/problem.ts'
import { formatCount, formatDuration } from '../../wire/units.ts'
import type { AskLine, CallLine, EnterLine, EventLine, ExitLine, Line } from '../entries.ts'
import type { Numbered } from '../log.ts'
import { META, readable } from '../spelling.ts'
import { endWords } from './report.ts'
import { journalsOf } from './visits.ts'

export interface Selection {
  until?: number
  trace?: string
}

/** A call, a delivery, a phase, an event or a use of a service. */
export interface Item {
  file: string
  entry: number
  trace: string
  at: number
  label: string
  ms?: number
  fuel?: number
  fault?: string
  /** How many alike came in a row. */
  times: number
  below: Item[]
}

/** Deeper items are not drawn. No host nests so far, so only an edited journal meets it. */
const MAX_INDENT = 100

/** The items of one run in one file, which is as far as ids reach. */
class Forest {
  readonly items: Item[] = []
  readonly #file: string
  readonly #byId = new Map<number | string, Item>()
  /** What each item belongs under. That may come later in the file, as a caller's `call` line does. */
  readonly #parents = new Map<Item, (number | string | undefined)[]>()
  /** The call that each plugin last entered in a trace, to which its events belong. */
  readonly #running = new Map<string, number>()

  constructor(file: string) {
    this.#file = file
  }

  add(line: Numbered<Line>): void {
    if (line.type === 'enter') this.#enter(line)
    else if (line.type === 'exit') this.#exit(line)
    else if (line.type === 'call') this.#call(line)
    else if (line.type === 'event') this.#event(line)
    else if (line.type === 'ask') this.#ask(line)
  }

  roots(): Item[] {
    const roots = this.items.filter((item) => {
      const parent = this.#parents.get(item)?.flatMap((id) => this.#byId.get(id ?? '') ?? [])[0]
      return !parent || parent === item || !parent.below.push(item)
    })
    for (const { below } of this.items) below.sort((a, b) => a.entry - b.entry)
    return roots
  }

  #item({ seq, trace, at }: Numbered<Pick<Item, 'trace' | 'at'>>, label: string, id: number | string): Item {
    const item = { file: this.#file, entry: seq, trace, at, label, times: 1, below: [] }
    this.items.push(item)
    this.#byId.set(id, item)
    return item
  }

  #enter(line: Numbered<EnterLine>): void {
    const { kind, name, plugin, id, parent } = line
    const label = kind === 'call' ? name : `${plugin} ${kind === 'event' ? 'on ' : ''}${name}`
    const item = this.#byId.get(id) ?? this.#item(line, label, id)
    item.fault = 'it had not ended'
    const meta = kind === 'event' ? (readable(META.read(line)) as { id?: string } | undefined) : undefined
    this.#parents.set(item, [meta?.id, parent])
    this.#running.set(`${plugin} ${line.trace}`, id)
  }

  #exit({ id, end, crash, fault, fuel, ms }: ExitLine): void {
    const words = endWords({ end, fault: crash }, fault ? `failed: ${fault.code}: ${fault.message}` : '')
    Object.assign(this.#byId.get(id) ?? {}, { fuel, ms, fault: words || undefined })
  }

  #call(line: Numbered<CallLine>): void {
    const { id, capability, parent, fuel, ms, fault } = line
    const item = this.#byId.get(id) ?? this.#item(line, capability, id)
    Object.assign(item, { label: capability, fuel, ms, fault: fault && `${fault.code}: ${fault.message}` })
    this.#parents.set(item, [parent])
  }

  #event(line: Numbered<EventLine>): void {
    const { event, topic, source, trace, payload } = line
    const about = source === 'host' ? (payload as { plugin?: unknown } | undefined)?.plugin : undefined
    const item = this.#item(
      line,
      `event ${topic} ${typeof about === 'string' ? `of ${about}` : `from ${source}`}`,
      event,
    )
    this.#parents.set(item, [this.#running.get(`${source} ${trace}`)])
  }

  /** Calls to plugins and events have lines of their own. */
  #ask({ id, seq, op, name, fault, ticket }: Numbered<AskLine>): void {
    const words = fault && `${fault.code}: ${fault.message}`
    if (op === 'next') Object.assign(this.#byId.get(`${id} ${ticket}`) ?? {}, { fault: words })
    const parent = this.#byId.get(id)
    const isService = (op === 'call' || op === 'begin') && isServiceId(name)
    if (!parent || !(isService || (fault && op !== 'call' && op !== 'next'))) return
    const last = parent.below.at(-1)
    if (op === 'call' && last?.label === name && last.fault === words) last.times++
    else {
      const { file, trace, at } = parent
      const item = { file, entry: seq, trace, at, label: name, fault: words, times: 1, below: [] }
      parent.below.push(item)
      if (ticket) this.#byId.set(`${id} ${ticket}`, item)
    }
  }
}

function* forestsOf(file: string, until = Infinity): Generator<Forest> {
  for (const journal of journalsOf(file, until)) {
    let forest = new Forest(journal.file)
    for (const line of journal) {
      if (line.type === 'run') {
        yield forest
        forest = new Forest(journal.file)
      }
      forest.add(line)
      if (line.seq >= until) break
    }
    yield forest
  }
}

/** The calls, deliveries and phases that failed, in the order in which they began. */
export function* faultsOf(file: string, { until, trace }: Selection): Generator<Omit<Item, 'times' | 'below'>> {
  for (const { items } of forestsOf(file, until)) {
    for (const { times: _times, below: _below, ...item } of items) {
      if (item.fault && (!trace || item.trace === trace)) yield item
    }
  }
}

export function faultWords({ file, entry, at, label, trace, fault }: Omit<Item, 'times' | 'below'>): string {
  const lines = [
    `${file}: entry ${entry}  ${new Date(at).toJSON()}  ${label}  trace ${trace}`,
    ...String(fault).split('\n'),
  ]
  return lines.map((line) => printable(line)).join('\n  ')
}

/** The first item of each tree. */
export function* treesOf(file: string, { until, trace }: Selection): Generator<Item> {
  for (const forest of forestsOf(file, until)) yield* forest.roots().filter((root) => !trace || root.trace === trace)
}

export function* treeWords(item: Item, branch = '', trunk = ''): Generator<string> {
  const { entry, label, times, ms, fuel, fault, trace, below } = item
  const parts = [
    `${branch}${clip(label, 200)}${times > 1 ? ` ×${formatCount(times)}` : ''}`,
    ms !== undefined && formatDuration(ms),
    fuel !== undefined && `${formatCount(fuel)} fuel`,
    fault && clip(fault.split('\n')[0], 200),
    !branch && `trace ${trace}`,
  ]
  yield printable(`${String(entry).padStart(6)}  ${parts.filter(Boolean).join('  ')}`)
  if (trunk.length > 3 * MAX_INDENT) return
  for (const [index, child] of below.entries()) {
    const isLast = index === below.length - 1
    yield* treeWords(child, `${trunk}${isLast ? '└─ ' : '├─ '}`, `${trunk}${isLast ? '   ' : '│  '}`)
  }
}
