import type { Placement } from '../../kernel/driver.ts'
import { Fault } from '../../wire/fault.ts'
import { ExactPlayer, type Player, type Tally, TrialPlayer } from './players.ts'
import type { Report } from './report.ts'
import { type Build, buildOf, Stage } from './stage.ts'
import { journalsOf, type RecordedInstance, stepsOf } from './visits.ts'

export interface ReplayOptions {
  /** New builds to try, each as `PATH` or `NAME=PATH`. Only the plugins that they stand for are run. */
  with?: string[]
  /** The last entry to read. */
  until?: number
  placement?: Placement
}

export const newTally = (): Tally => ({
  replayed: 0,
  fuel: { recorded: 0, replayed: 0 },
  differences: [],
  notes: new Set(),
})

/**
 * Runs the plugins of a journal again, against the recorded world. It sends nothing and writes nothing.
 *
 * @example
 * const { differences } = await replay('run.jsonl', { with: ['plugins/weather'] })
 */
export async function replay(file: string, options: ReplayOptions = {}): Promise<Report> {
  const [{ header }] = journalsOf(file)
  const builds = await Promise.all((options.with ?? []).map(buildOf))
  const unused = new Set(builds)
  const stage = new Stage(options.placement)
  const tally = newTally()
  const players = new Map<RecordedInstance, Player | undefined>()
  const names = new Set<string>()
  let isTrial = false

  async function playerFor(instance: RecordedInstance): Promise<Player | undefined> {
    names.add(instance.plugin.plugin)
    const build = buildFor(instance, builds)
    if (!build) return builds.length ? undefined : new ExactPlayer(await stage.guestFor(instance), instance, tally)
    unused.delete(build)
    if (build.code.hash === instance.plugin.hash) {
      return new ExactPlayer(await stage.guestFor(instance, { ...build, perCall: undefined }), instance, tally)
    }
    isTrial = true
    return new TrialPlayer(stage, build, instance, tally)
  }

  try {
    for (const step of stepsOf(file, options.until)) {
      if ('gone' in step) {
        players.get(step.gone)?.dispose()
        players.delete(step.gone)
        continue
      }
      if (!players.has(step.instance)) players.set(step.instance, await playerFor(step.instance))
      const playing = players.get(step.instance)?.play(step)
      if (playing) await playing
      if (!isTrial && tally.differences.length > 0) break
    }
  } finally {
    await stage.close()
  }
  if (names.size === 0 && header.level === 'outcomes') {
    const advice = 'Use --show or --faults, or record again with the level everything.'
    throw new Fault('invalid-input', `${file} holds outcomes only, so it cannot be replayed. ${advice}`)
  }
  for (const { path } of tally.differences.length ? [] : unused) {
    const ran = names.size ? `It has ${[...names].slice(0, 20).join(', ')}: write NAME=${path}.` : 'It has none.'
    throw new Fault('not-found', `${path} stands for no plugin in ${file}. ${ran}`)
  }
  return { ...tally, notes: [...tally.notes] }
}

/** A bare binary stands for the first plugin that needs one, and then for all with that manifest name. */
function buildFor({ plugin }: RecordedInstance, builds: Build[]): Build | undefined {
  const build =
    builds.find(({ name }) => name === plugin.plugin) ??
    builds.find(({ name, code }) => name === plugin.package || (!name && code.hash === plugin.hash))
  if (build) return build
  const bare = builds.length === 1 && !builds[0].name ? builds[0] : undefined
  if (bare) bare.name = plugin.package
  return bare
}
