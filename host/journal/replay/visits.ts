// A journal interleaves the lines of calls that ran at once. Here they are put together again.
import type { Answer, Entry, Result } from '../../sandbox/boundary.ts'
import { Fault } from '../../wire/fault.ts'
import type { AskLine, EnterLine, ExitLine, Header, InstanceLine, Line, PluginLine, ResultFields } from '../entries.ts'
import { JOURNAL, type Run } from '../entries.ts'
import { LogReader, type Numbered } from '../log.ts'
import { damaged } from '../log-format.ts'
import { laterParts, partOf } from '../parts.ts'
import { DETAILS, INPUT, META, VALUE } from '../spelling.ts'

export type Journal = LogReader<Line, Header>

export interface RecordedInstance {
  /** The first line about it that was read. */
  line: Numbered<InstanceLine>
  plugin: Numbered<PluginLine>
  run: Run
  journal: Journal
}

/** One entry into a guest, with all that it asked. It has no exit if the journal ends first. */
export interface Visit {
  instance: RecordedInstance
  journal: Journal
  enter: Numbered<EnterLine>
  asks: Numbered<AskLine>[]
  exit: Numbered<ExitLine> | undefined
}

export type Step = Visit | { gone: RecordedInstance }

/** A file, and the later parts of its recording if it is the first. `until` is an entry of that file, and ends there. */
export function* journalsOf(file: string, until = Infinity): Generator<Journal> {
  for (const part of [1, ...(until === Infinity ? laterParts(file) : [])]) {
    const journal: Journal = new LogReader(partOf(file, part), JOURNAL)
    const problem = JOURNAL.problemWith?.({ ...journal.header, type: 'run' })
    if (problem) throw damaged(journal.file, 1, problem)
    yield journal
  }
}

/** Each visit as it ends, which for any one instance is the order in which they began. */
export function* stepsOf(file: string, until = Infinity): Generator<Step> {
  const gatherer = new Gatherer()
  let part = 0
  for (const journal of journalsOf(file, until)) {
    yield* gatherer.begin(journal.header, journal.header.part === part + 1)
    part = journal.header.part
    for (const line of journal) {
      if (line.type === 'run') yield* gatherer.begin(line, false)
      const step = gatherer.take(line, journal)
      if (step) yield step
      if (line.seq >= until) break
    }
    yield* gatherer.unfinished()
  }
}

class Gatherer {
  readonly #plugins = new Map<number, Numbered<PluginLine>>()
  readonly #instances = new Map<number, RecordedInstance>()
  readonly #open = new Map<number, Visit>()
  #run!: Run;

  /** Instances live on only into the very next part of the same run. */
  *begin(run: Run, follows: boolean): Generator<Step> {
    yield* this.unfinished()
    if (!follows || run.run !== this.#run?.run) {
      for (const gone of this.#instances.values()) yield { gone }
      this.#instances.clear()
      this.#plugins.clear()
    }
    this.#run = run
  }

  *unfinished(): Generator<Step> {
    for (const visit of this.#open.values()) {
      yield visit
      this.#instances.delete(visit.enter.instance)
      yield { gone: visit.instance }
    }
    this.#open.clear()
  }

  take(line: Numbered<Line>, journal: Journal): Step | undefined {
    if (line.type === 'enter') {
      const instance = this.#instances.get(line.instance) ?? lacks(journal, `instance ${line.instance}`)
      this.#open.set(line.id, { instance, journal, enter: line, asks: [], exit: undefined })
    } else if (line.type === 'ask' || line.type === 'exit') {
      const visit = this.#open.get(line.id) ?? lacks(journal, `call ${line.id}`)
      if (line.type === 'ask') return void visit.asks.push(line)
      this.#open.delete(line.id)
      visit.exit = line
      return visit
    } else if (line.type === 'plugin') this.#plugins.set(line.release, line)
    else if (line.type === 'instance' && !this.#instances.has(line.instance)) {
      const plugin = this.#plugins.get(line.release) ?? lacks(journal, `release ${line.release}`)
      this.#instances.set(line.instance, { line, plugin, run: this.#run, journal })
    } else if (line.type === 'gone') {
      const gone = this.#instances.get(line.instance)
      this.#instances.delete(line.instance)
      return gone && { gone }
    }
    return undefined
  }
}

function lacks(journal: Journal, what: string): never {
  throw damaged(journal.file, journal.line, `it refers to ${what}, which no line before it begins`)
}

/** Reads the values in a line. One that someone has made into no value is reported with its entry. */
export function readingLine<T>({ file }: Journal, { seq }: { seq: number }, read: () => T): T {
  try {
    return read()
  } catch (error) {
    throw new Fault('invalid-input', `Entry ${seq} of ${file} cannot be used: ${Fault.from(error).message}`)
  }
}

export function entryOf({ enter, instance, journal }: Visit): Entry {
  return readingLine(journal, enter, () => {
    const { kind, name } = enter
    const { fuel = 0, memory = 0 } = enter.limits ?? instance.plugin.limits ?? {}
    return { kind, name, input: INPUT.read(enter) ?? '', meta: META.read(enter), fuel, memory }
  })
}

export function resultOf(journal: Journal, line: Numbered<ResultFields>): Result {
  return readingLine(journal, line, () => {
    const { fault } = line
    return fault ? { fault: { ...fault, details: DETAILS.read(line) } } : { value: VALUE.read(line) }
  })
}

export function answerOf(journal: Journal, ask: Numbered<AskLine>): Answer {
  const { ticket, fuel = 0, stop } = ask
  return { ...resultOf(journal, ask), ticket, fuel, stop }
}
