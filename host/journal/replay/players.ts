import { type Answer, type Exit, FUEL_RULES, type Guest, type GuestState } from '../../sandbox/boundary.ts'
import { type Awaitable, after } from '../../wire/awaitable.ts'
import { stateOf } from '../state.ts'
import { ExactScript } from './exact.ts'
import { differenceOf, endWords, type Report } from './report.ts'
import type { Script } from './script.ts'
import type { Build, Stage } from './stage.ts'
import { TrialScript } from './trial.ts'
import { type RecordedInstance, readingLine, type Visit } from './visits.ts'

/** A report that is being made. Each note is made once. */
export type Tally = Omit<Report, 'notes'> & { notes: Set<string> }

/** Takes one recorded instance through its visits. */
export interface Player {
  play(visit: Visit): Awaitable<void>
  dispose(): void
}

function score(tally: Tally, visit: Visit, script: Script, exit: Exit): void {
  const finding = script.verdict(exit)
  if (finding) tally.differences.push(differenceOf(visit, finding))
  if (!visit.exit) {
    const { enter, journal } = visit
    tally.notes.add(`${enter.name}, at entry ${enter.seq}, had not ended where ${journal.file} was read to.`)
    return
  }
  tally.replayed++
  // What a call burned before it was cut short says nothing of a new build.
  if (script instanceof TrialScript && ['stopped', 'fuel'].includes(visit.exit.end)) return
  tally.fuel.recorded += visit.exit.fuel
  tally.fuel.replayed += exit.fuel
}

/** Plays the recorded binary. */
export class ExactPlayer implements Player {
  readonly guest: Guest
  readonly #tally: Tally
  readonly #sameRules: boolean
  /** Until its first visit. */
  #state: GuestState | undefined
  #lost = false

  constructor(guest: Guest, { line, run, plugin, journal }: RecordedInstance, tally: Tally) {
    this.guest = guest
    this.#tally = tally
    this.#sameRules = run.fuelRules === FUEL_RULES
    this.#state = readingLine(journal, line, () => stateOf(line))
    if (!this.#sameRules) {
      const age = run.fuelRules < FUEL_RULES ? 'older' : 'newer'
      const rules = `The journal's fuel rules (${run.fuelRules}) are ${age} than this host's (${FUEL_RULES})`
      tally.notes.add(`${rules}, so results alone are compared, and calls that ran out of time or fuel are left out.`)
    }
    // A snapshot has the meter's own globals in it, and other rules may keep others.
    if (line.continues && !(this.#state && this.#sameRules)) {
      this.#lost = true
      tally.notes.add(`${plugin.plugin} is left out: its state is in an earlier part. Replay from the first part.`)
    }
  }

  /** Its state before its next visit. */
  async save(): Promise<GuestState | undefined> {
    return this.#lost ? undefined : (this.#state ?? this.guest.save())
  }

  play(visit: Visit): Awaitable<void> {
    const end = visit.exit?.end
    if (this.#lost || (!this.#sameRules && (end === 'stopped' || end === 'fuel'))) return
    const script = new ExactScript(visit, this.#sameRules)
    script.entry.resume = this.#state
    this.#state = undefined
    return after(this.guest.enter(script.entry, script), (exit) => score(this.#tally, visit, script, exit))
  }

  dispose(): void {
    this.guest.dispose()
  }
}

/** Plays a new build. Where that crashes and the old one did not, it is started again, as a host would do. */
export class TrialPlayer implements Player {
  readonly #newGuest: () => Promise<Guest>
  readonly #tally: Tally
  readonly #latest = new Map<string, Answer>()
  /** The phases that bring a new instance up. */
  readonly #prologue: Visit[] = []
  #guest: Guest | undefined

  constructor(stage: Stage, build: Build, instance: RecordedInstance, tally: Tally) {
    this.#newGuest = (): Promise<Guest> => stage.guestFor(instance, build)
    this.#tally = tally
    const { line, plugin, journal } = instance
    if (!line.continues) return
    tally.notes.add(`${plugin.plugin} was started afresh: the state that it had is that of the recorded build.`)
    for (const [name, input] of Object.entries({ init: plugin.config, start: null })) {
      const enter = { ...line, type: 'enter', kind: 'lifecycle', plugin: plugin.plugin, name, input } as const
      const work = { id: 0, trace: '', at: instance.run.startedAt }
      this.#prologue.push({ instance, journal, enter: { ...enter, ...work }, asks: [], exit: undefined })
    }
  }

  async play(visit: Visit): Promise<void> {
    const { kind, name } = visit.enter
    const guest = this.#guest ?? (await this.#start())
    if (kind === 'lifecycle' && ['init', 'restore', 'start', 'configure'].includes(name)) this.#prologue.push(visit)
    if (!guest) return
    const script = new TrialScript(visit, this.#latest)
    const exit = await guest.enter(script.entry, script)
    if (exit.end !== 'returned') this.dispose()
    const known = this.#tally.differences.length
    score(this.#tally, visit, script, exit)
    if (this.#tally.differences.length > known) return
    for (const omitted of script.omitted)
      this.#tally.notes.add(`In ${name}, the new build left out a use of ${omitted}.`)
  }

  dispose(): void {
    this.#guest?.dispose()
    this.#guest = undefined
  }

  async #start(): Promise<Guest | undefined> {
    const guest = await this.#newGuest()
    this.#guest = guest
    for (const visit of this.#prologue) {
      const script = new TrialScript(visit, this.#latest)
      const exit = await guest.enter(script.entry, script)
      if (exit.end === 'returned') continue
      this.dispose()
      // A recorded phase that failed has been reported in its turn. One that stands in for a snapshot has not.
      if (!visit.exit) {
        const finding = {
          entry: visit.enter.seq,
          what: 'result',
          recorded: 'it started',
          replayed: endWords(exit, ''),
        } as const
        this.#tally.differences.push(differenceOf(visit, finding))
      }
      break
    }
    return this.#guest
  }
}
