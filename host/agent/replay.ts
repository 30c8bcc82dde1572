import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createHost } from '../create-host.ts'
import { LogReader } from '../journal/log.ts'
import type { Placement } from '../kernel/driver.ts'
import type { Host } from '../kernel/host.ts'
import { Fault } from '../wire/fault.ts'
import { addBundled, LOOP, LOOP_OPTIONS } from './bundled.ts'
import { harnessPlugin, takeStep } from './harness.ts'
import { Conversation } from './sessions/conversation.ts'
import { type Provider, SESSION, type SessionEntry, type SessionHeader, type Setup } from './sessions/entries.ts'
import { RecordedStep } from './sessions/recorded-step.ts'
import { Step } from './step.ts'

export interface ReplayOptions {
  /** The path of a loop to try, in place of the one that ran. */
  loop?: string
  /** The number of an entry. The step that holds it is the last. */
  until?: number
  placement?: Placement
}

export interface SessionReplay {
  session: string
  /** The steps that went as they did before. */
  steps: number
  /** The first that did not. */
  difference?: { step: number; message: string }
}

/**
 * Runs a session's loop again. The journal answers for the model and the tools, and the loop is granted nothing but
 * `session.*`, so nothing is sent or changed.
 *
 * @example
 * const { steps, difference } = await replaySession('.mortise/sessions/3f2a9c41d07e.jsonl')
 */
export async function replaySession(file: string, options: ReplayOptions = {}): Promise<SessionReplay> {
  const log = new LogReader<SessionEntry, SessionHeader>(file, SESSION)
  const report: SessionReplay = { session: log.header.id, steps: 0 }
  const conversation = new Conversation()
  const dataDir = mkdtempSync(join(tmpdir(), 'mortise-replay-'))
  let host: Host | undefined
  let loaded: Setup | undefined
  try {
    for (const entries of stepsOf(log, options.until)) {
      const [first, ...rest] = entries
      conversation.apply(first)
      const { setup } = conversation
      if (first.type !== 'step' || !setup) continue
      if (!host || setup !== loaded) {
        await host?.close()
        host = await createHost({ dataDir })
        await loadLoop(host, setup, options)
        loaded = setup
      }
      const recorded = new RecordedStep(conversation, rest)
      const step = new Step(report.session, recorded)
      const done = await takeStep(host, setup.loop.name, { role: 'loop', step, signal: step.signal }).catch(Fault.from)
      const message = recorded.finish(done)
      if (message) return { ...report, difference: { step: first.step, message } }
      report.steps++
    }
    return report
  } finally {
    await host?.close()
    rmSync(dataDir, { recursive: true, force: true })
  }
}

/** Each step with the entries that belong to it, and each entry between steps alone. */
function* stepsOf(log: LogReader<SessionEntry>, until = Infinity): Generator<SessionEntry[]> {
  let group: SessionEntry[] = []
  for (const { seq, ...entry } of log) {
    if (group[0]?.type !== 'step' || /^(step|setup|user|end)$/.test(entry.type)) {
      if (group.length) yield group
      if (seq > until) return
      group = []
    }
    group.push(entry)
  }
  if (group.length) yield group
}

async function loadLoop(host: Host, { loop, session }: Setup, { placement, ...options }: ReplayOptions): Promise<void> {
  const load = ({ name, path, config, bundled }: Provider): Promise<unknown> => {
    const settings = { ...LOOP_OPTIONS, placement }
    if (path) return host.load(path, { ...settings, as: name, config })
    if (bundled) return addBundled(host, LOOP, settings)
    throw new Fault(
      'not-found',
      `${name} was not loaded from a folder, so it cannot be run again. Name one with --with.`,
    )
  }
  await host.use(harnessPlugin(host, session?.name))
  await load(options.loop ? { name: loop.name, path: options.loop } : loop)
  if (session) await load(session)
}
