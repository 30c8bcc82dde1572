import { DEFAULT_LIMITS } from '../../kernel/limits.ts'
import type { Answer, Exit, Request, Result } from '../../sandbox/boundary.ts'
import { encode } from '../../wire/codec.ts'
import type { AskLine } from '../entries.ts'
import type { Numbered } from '../log.ts'
import { INPUT, readable } from '../spelling.ts'
import { endWords, type Finding, requestWords, resultWords } from './report.ts'
import { Script } from './script.ts'
import { answerOf, readingLine, resultOf, type Visit } from './visits.ts'

/** What a plugin says for people to read. It is answered, and not compared. */
const IGNORED = new Set(['log.write', 'call.progress'])

/** What a language's runtime asks when it sees fit. One more or less of these is no change in what a plugin does. */
const AMBIENT = new Set(['clock.now', 'random.bytes', 'config.get', 'call.context', 'env.list', 'fs.mounts'])

/** As much as `random.bytes` gives. */
const MAX_RANDOM_BYTES = 65_536

const NIL = encode(null, 'output')

/** A new build may ask in any order and any encoding. It gets the recorded answer to the same question. */
export class TrialScript extends Script {
  /** The recorded asks that have not been made, by their words, latest first. */
  readonly #unasked = new Map<string, Numbered<AskLine>[]>()
  /** The ends of parallel calls, in their recorded order. */
  readonly #ends: Numbered<AskLine>[] = []
  readonly #begun = new Set<number | undefined>()
  readonly #latest: Map<string, Answer>
  #unknown: string | undefined
  #result = ''

  /** `latest` has the last answer to each ambient question, and lasts as long as the instance. */
  constructor(visit: Visit, latest: Map<string, Answer>) {
    super(visit, Math.max(DEFAULT_LIMITS.fuel, 10 * (visit.exit?.fuel ?? 0)))
    this.#latest = latest
    for (const ask of visit.asks.toReversed()) {
      if (ask.op === 'next') this.#ends.push(ask)
      if (ask.op === 'next' || ask.op === 'cancel' || (IGNORED.has(ask.name) && !ask.stop)) continue
      const input = readingLine(visit.journal, ask, () => INPUT.read(ask) ?? '')
      const words = requestWords({ op: ask.op, name: ask.name, input, ticket: 0 }, true)
      const alike = this.#unasked.get(words) ?? []
      this.#unasked.set(words, alike)
      alike.push(ask)
    }
  }

  /** The capabilities and topics of the recorded asks that the new build left out. */
  get omitted(): string[] {
    return [...this.#unasked.values()].flat().flatMap(({ name, stop }) => (AMBIENT.has(name) || stop ? [] : name))
  }

  take(result: Result): void {
    this.#result = resultWords(result, true)
  }

  protected answer(request: Request): Answer {
    const { op, name, ticket } = request
    if (op === 'cancel') this.#begun.delete(ticket)
    if (op === 'cancel') return { fuel: 0 }
    if (op === 'next') return this.#nextEnd()
    const words = requestWords(request, true)
    const ask = this.#unasked.get(words)?.pop()
    const answer = ask ? answerOf(this.visit.journal, ask) : op === 'call' && this.#standIn(request, words)
    if (answer) {
      if (op === 'begin') this.#begun.add(answer.ticket)
      if (op === 'call' && AMBIENT.has(name)) this.#latest.set(words, answer)
      return answer
    }
    this.#unknown ??= words
    const message = `The recording has no answer to this use of ${name}.`
    return { fault: { code: 'unavailable', message, details: undefined, transient: false }, fuel: 0 }
  }

  protected judge(exit: Exit): Finding | undefined {
    const { exit: line, journal } = this.visit
    if (!line) return undefined
    if (this.#unknown) {
      const [unasked] = [...this.#unasked].filter(([, [ask]]) => ask && this.#unknown?.includes(` ${ask.name} `))
      const entry = unasked?.[1].at(-1)?.seq ?? line.seq
      return { entry, what: 'host call', recorded: unasked?.[0] ?? 'none', replayed: this.#unknown }
    }
    const recorded = endWords({ end: line.end, fault: line.crash }, resultWords(resultOf(journal, line), true))
    const replayed = endWords(exit, this.#result)
    const bothCrashed = exit.end === 'crashed' && line.end === 'crashed'
    return recorded === replayed || bothCrashed ? undefined : { entry: line.seq, what: 'result', recorded, replayed }
  }

  #nextEnd(): Answer {
    const index = this.#ends.findLastIndex(({ ticket, stop }) => stop || (ticket && this.#begun.has(ticket)))
    if (index < 0) return { fuel: 0 }
    const [end] = this.#ends.splice(index, 1)
    this.#begun.delete(end.ticket)
    return answerOf(this.visit.journal, end)
  }

  #standIn({ name, input }: Request, words: string): Answer | undefined {
    const { enter, instance } = this.visit
    const give = (value: unknown): Answer => ({ value: encode(value, 'output'), fuel: 0 })
    if (IGNORED.has(name)) return { value: NIL, fuel: 0 }
    if (name === 'random.bytes') {
      const length = Number((readable(input) as { length?: number } | undefined)?.length) >>> 0
      return give(crypto.getRandomValues(new Uint8Array(Math.min(length, MAX_RANDOM_BYTES))))
    }
    if (!AMBIENT.has(name)) return undefined
    const guesses: Record<string, unknown> = {
      'clock.now': { ms: enter.at, monotonic: enter.at - instance.run.startedAt },
      'config.get': instance.plugin.config,
      'env.list': {},
      'fs.mounts': [],
    }
    return this.#latest.get(words) ?? (name in guesses ? give(guesses[name]) : undefined)
  }
}
