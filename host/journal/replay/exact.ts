import type { Answer, Exit, Request, Result } from '../../sandbox/boundary.ts'
import { formatCount } from '../../wire/units.ts'
import type { AskLine } from '../entries.ts'
import type { Numbered } from '../log.ts'
import { INPUT, same } from '../spelling.ts'
import { endWords, type Finding, requestWords, resultWords } from './report.ts'
import { Script, STOP } from './script.ts'
import { answerOf, readingLine, resultOf, type Visit } from './visits.ts'

/** A guest that goes astray gets twice its recorded fuel and this much, so that a small change still shows its result. */
const SPARE_FUEL = 1e9

/** How deep a stack may grow is up to the engine, so neither the fuel nor the host calls before that end are fixed. */
const OVERFLOW = 'its stack overflowed'

/** The same binary must ask the same things in the same order, and end with the same bytes and the same fuel. */
export class ExactScript extends Script {
  readonly #comparesFuel: boolean
  readonly #expected: Result | undefined
  #next = 0
  #finding: Finding | undefined
  /** The words for a result that is not the recorded one. */
  #other: string | undefined

  constructor(visit: Visit, comparesFuel: boolean) {
    const { exit, journal } = visit
    super(visit, 2 * (exit?.fuel ?? 0) + SPARE_FUEL)
    this.#comparesFuel = comparesFuel
    this.#expected = exit && resultOf(journal, exit)
  }

  take(result: Result): void {
    if (!this.#expected || isSame(result, this.#expected)) return
    const words = resultWords(result)
    this.#other = words === resultWords(this.#expected) ? `${words}, in other bytes` : words
  }

  protected answer(request: Request): Answer {
    if (this.#finding) return STOP
    const { asks, exit, journal } = this.visit
    const ask = asks[this.#next++]
    const recorded = ask && this.#requestOf(ask)
    if (recorded?.op === request.op && recorded.name === request.name && same(recorded.input, request.input)) {
      if (request.op !== 'cancel' || recorded.ticket === request.ticket) return answerOf(journal, ask)
    }
    const replayed = requestWords(request)
    if (ask) this.#finding = { entry: ask.seq, what: 'host call', recorded: requestWords(recorded), replayed }
    else if (exit && !this.#overflowed)
      this.#finding = { entry: exit.seq, what: 'host call', recorded: 'none', replayed }
    return STOP
  }

  protected judge(exit: Exit): Finding | undefined {
    const { asks, exit: line } = this.visit
    if (this.#finding) return this.#finding
    if (this.#overflowed && (this.#next > asks.length || exit.fault?.message.includes(OVERFLOW))) return undefined
    const ask = asks[this.#next]
    // Where the journal ends, a guest that spins is given up on, wherever it has come to.
    if (ask && (line || exit.end !== 'stopped')) {
      const replayed = `none (${endWords(exit, 'it returned')})`
      return { entry: ask.seq, what: 'host call', recorded: requestWords(this.#requestOf(ask)), replayed }
    }
    if (!line) return undefined
    const entry = line.seq
    const { end, crash: fault } = line
    if (exit.end !== end || this.#other !== undefined) {
      const expected = resultWords(this.#expected)
      const [recorded, replayed] = [endWords({ end, fault }, expected), endWords(exit, this.#other ?? expected)]
      if (recorded !== replayed) return { entry, what: 'result', recorded, replayed }
    }
    if (!this.#comparesFuel) return undefined
    const what = exit.fuel === line.fuel ? 'memory' : 'fuel'
    if (exit[what] === line[what]) return undefined
    return { entry, what, recorded: formatCount(line[what]), replayed: formatCount(exit[what]) }
  }

  get #overflowed(): boolean {
    return String(this.visit.exit?.crash?.message).includes(OVERFLOW)
  }

  #requestOf(ask: Numbered<AskLine>): Omit<Request, 'sync'> {
    const { op, name, ticket = 0 } = ask
    return { op, name, ticket, input: readingLine(this.visit.journal, ask, () => INPUT.read(ask) ?? '') }
  }
}

function isSame({ value, fault }: Result, { value: expected, fault: other }: Result): boolean {
  if (!fault || !other) return !fault && !other && same(value, expected)
  const { code, message, transient, details } = fault
  return (
    code === other.code && message === other.message && transient === other.transient && same(details, other.details)
  )
}
