import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import type { Package } from '../../kernel/driver.ts'
import type { TestOptions } from '../../testing/setup.ts'
import { Fault } from '../../wire/fault.ts'
import { type Campaign, runsOf } from '../campaign.ts'
import { Random } from '../random.ts'
import { Appetite } from './appetite.ts'
import { type Step, Steps, textsIn } from './scenario.ts'
import { shrink } from './shrink.ts'
import { attempt, type Subject, type Symptom, Trial } from './trial.ts'

export interface Finding extends Symptom {
  steps: Step[]
  /** Missing if the steps did not go wrong a second time, as happens to a plugin that uses random numbers. */
  journal?: string
}

export interface PluginReport {
  runs: number
  steps: number
  findings: Finding[]
  /** Capabilities that were never called, because no input that was made up matched their schema. */
  unreached: string[]
}

export interface PluginCampaign extends Campaign {
  /** The folder for the journals. */
  out: string
  onFinding?(finding: Finding): void
}

const MAX_STEPS = 24
/** One run in this many repeats a step, to look for growth. */
const REPEAT_EVERY = 10
/** Tries at shrinking. A try at fuel or memory is far dearer than the others. */
const TRIES = { trap: 200, 'invalid-output': 200, fuel: 30, memory: 12 }
/** One bug can show under many messages, so only so many of one kind are kept for one capability. */
const MAX_ALIKE = 3

/** What tells one bug from another: where a crash happened or which rule was broken, without the values that did it. */
function identityOf({ kind, name, message }: Symptom): string {
  const place = /[\w/.-]+\.\w+:\d+/.exec(message)?.[0] ?? /expected [^,]*/.exec(message)?.[0]
  return [kind, name, kind === 'fuel' || kind === 'memory' ? '' : place].join(' ')
}

/** Searches one plugin for bugs. Each run is a scenario from a fresh start. */
export async function fuzzPlugin(
  { path, manifest, checks }: Package & { path: string },
  options: TestOptions,
  campaign: PluginCampaign,
): Promise<PluginReport> {
  const subject: Subject = { path, manifest, options, appetite: new Appetite() }
  const maker = new Steps(manifest, checks)
  if (maker.targets.length === 0) {
    throw new Fault(
      'invalid-plugin',
      `${manifest.name} has no capability and listens to no plugin, so there is nothing to fuzz.`,
    )
  }
  const unreached = new Set(maker.targets.map(({ name }) => name))
  const found = new Map<string, Finding>()
  const report = { runs: 0, steps: 0 }

  async function explore(run: number): Promise<[Step[], Symptom?]> {
    const random = new Random(campaign.seed, run)
    const trial = await Trial.begin(subject)
    const steps: Step[] = []
    const known: string[] = []
    const targets = maker.focus(random)
    const repeated =
      run % REPEAT_EVERY === REPEAT_EVERY - 1 && maker.targets[Math.floor(run / REPEAT_EVERY) % maker.targets.length]
    try {
      for (let left = repeated ? 1 : 1 + random.below(MAX_STEPS); left > 0; left--) {
        const step = repeated ? maker.for(repeated, random) : maker.next(targets, steps, random, known)
        if (!step) continue
        steps.push(Object.assign(step, { repeats: !!repeated }))
        unreached.delete(step.name)
        const symptom = await trial.take(step)
        if (symptom) return [steps, symptom]
        if (!repeated) subject.appetite.learn(step.name, trial.bytes, trial.fuel)
        known.push(...textsIn([step.input, trial.output]))
      }
      return [steps]
    } finally {
      await trial.close()
    }
  }

  async function pinDown(symptom: Symptom, all: Step[]): Promise<Finding> {
    const isSame = (other?: Symptom): other is Symptom => !!other && identityOf(other) === identityOf(symptom)
    const fails = async (steps: Step[]): Promise<boolean> =>
      !campaign.signal?.aborted && isSame(await attempt(subject, steps))
    const steps = await shrink(all, TRIES[symptom.kind], (step) => maker.accepts(step), fails)
    mkdirSync(campaign.out, { recursive: true })
    const folder = mkdtempSync(join(campaign.out, `${symptom.kind}-${symptom.name.slice(0, 80)}-`))
    const journal = join(folder, 'journal.jsonl')
    const again = await attempt(subject, steps, journal)
    if (isSame(again)) return { ...again, steps, journal }
    rmSync(folder, { recursive: true })
    return { ...symptom, steps }
  }

  for (const run of runsOf(campaign)) {
    const [steps, symptom] = await explore(run)
    const alike = [...found.values()].filter(({ kind, name }) => kind === symptom?.kind && name === symptom.name)
    if (symptom && !found.has(identityOf(symptom)) && alike.length < MAX_ALIKE) {
      const finding = await pinDown(symptom, steps)
      found.set(identityOf(symptom), finding)
      campaign.onFinding?.(finding)
    }
    report.steps += steps.length
    report.runs++
    campaign.onProgress?.(report.runs, found.size)
  }
  return { ...report, findings: [...found.values()], unreached: [...unreached] }
}
