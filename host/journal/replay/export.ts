import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { Fault } from '../../wire/fault.ts'
import { JOURNAL, type Line, type PluginLine } from '../entries.ts'
import type { Numbered } from '../log.ts'
import { LogWriter } from '../log-writer.ts'
import { stateFields } from '../state.ts'
import { ExactPlayer } from './players.ts'
import { newTally } from './replay.ts'
import { reportWords } from './report.ts'
import { sensitiveIn } from './sensitive.ts'
import { binaryOf, Stage } from './stage.ts'
import { journalsOf, type RecordedInstance, stepsOf, type Visit } from './visits.ts'

/** An instance that takes part in the trace, on its way there. */
interface Witness {
  player: ExactPlayer
  /** The phases that have made it what it is, while those alone have. They hold less than its memory does. */
  phases: Visit[] | undefined
  /** Its number in the export, while it has done nothing that the export leaves out. */
  exportedAs?: number
}

/**
 * Writes one file that reproduces a trace, with the binaries and the state that it needs and no other call. Returns
 * what it holds that may be sensitive.
 */
export async function exportTrace(file: string, trace: string, target: string): Promise<string[]> {
  if (existsSync(target)) throw new Fault('invalid-input', `${target} exists already. Choose another name.`)
  const left = new Map<string, number>()
  let first: RecordedInstance | undefined
  for (const step of stepsOf(file)) {
    if ('gone' in step || step.enter.trace !== trace) continue
    first ??= step.instance
    left.set(keyOf(step.instance), (left.get(keyOf(step.instance)) ?? 0) + 1)
  }
  if (!first) throw new Fault('not-found', `No plugin ran in the trace ${trace} of ${file}. --show lists the traces.`)

  const lines = await gather(file, trace, left)
  for (const journal of journalsOf(file)) {
    for (const line of journal)
      if ((line.type === 'call' || line.type === 'event') && line.trace === trace) lines.push(line)
  }
  const { run, startedAt, host, fuelRules, level } = first.run
  const plugins = lines.flatMap((line) => (line.type === 'plugin' ? factsOf(line) : []))
  save(target, { part: 1, run, startedAt, host, fuelRules, level, plugins }, lines)
  return sensitiveIn(lines)
}

const keyOf = ({ run, line }: RecordedInstance): string => `${run.run} ${line.instance}`

function factsOf({ type: _type, binary: _binary, seq: _seq, ...facts }: PluginLine & { seq?: number }): object {
  return facts
}

/** Replays the instances that take part, each until it has none of its visits `left`. */
async function gather(file: string, trace: string, left: Map<string, number>): Promise<Line[]> {
  const stage = new Stage()
  const tally = newTally()
  const witnesses = new Map<RecordedInstance, Witness>()
  const releases = new Map<string, number>()
  const lines: Line[] = []
  let instances = 0
  const add = ({ enter, asks, exit }: Visit, instance: number): void => {
    for (const line of [{ ...enter, instance }, ...asks, ...(exit ? [exit] : [])]) lines.push(line)
  }

  async function introduce(recorded: RecordedInstance, { player, phases }: Witness): Promise<number> {
    const key = `${recorded.run.run} ${recorded.plugin.release}`
    const release = releases.get(key) ?? releases.size + 1
    if (!releases.has(key)) lines.push({ ...recorded.plugin, release, binary: binaryOf(recorded) })
    releases.set(key, release)
    const instance = ++instances
    const state = phases ? undefined : await player.save()
    if (!phases && !state) {
      const problem = `The state of ${recorded.plugin.plugin} cannot be copied`
      throw new Fault('unavailable', `${problem}, so this trace replays only with the journal from its start.`)
    }
    lines.push({ type: 'instance', instance, release, ...(state && { continues: true, ...stateFields(state) }) })
    for (const phase of phases ?? []) add(phase, instance)
    return instance
  }

  for (const step of stepsOf(file)) {
    if ('gone' in step || !left.get(keyOf(step.instance))) continue
    const { instance, enter } = step
    const witness: Witness = witnesses.get(instance) ?? {
      player: new ExactPlayer(await stage.guestFor(instance), instance, tally),
      phases: instance.line.continues ? undefined : [],
    }
    witnesses.set(instance, witness)
    const isUndone = enter.kind !== 'lifecycle' && instance.plugin.settings?.perCall
    if (enter.trace === trace) {
      witness.exportedAs ??= await introduce(instance, witness)
      add(step, witness.exportedAs)
      left.set(keyOf(instance), (left.get(keyOf(instance)) as number) - 1)
    } else if (!isUndone) witness.exportedAs = undefined
    if (enter.kind === 'lifecycle') witness.phases?.push(step)
    else if (!isUndone) witness.phases = undefined
    await witness.player.play(step)
    if (tally.differences.length === 0) continue
    const words = reportWords({ ...tally, notes: [] }, false)
    throw new Fault('invalid-input', `The journal does not replay, so no trace of it would.\n${words}`)
  }
  return lines
}

/** With a sink that stores nothing beside it, all is in the one file. */
function save(target: string, header: object, lines: Line[]): void {
  const chunks: Uint8Array[] = []
  const log = new LogWriter({ write: (bytes): void => void chunks.push(bytes.slice()) }, JOURNAL, header)
  for (const { seq: _, ...line } of lines as Numbered<Line>[]) log.append(line)
  log.drain()
  try {
    mkdirSync(dirname(target), { recursive: true })
    writeFileSync(target, Buffer.concat(chunks), { mode: 0o600, flag: 'wx' })
  } catch (error) {
    throw new Fault('unavailable', `${target} cannot be written (${(error as NodeJS.ErrnoException).code}).`)
  }
}
