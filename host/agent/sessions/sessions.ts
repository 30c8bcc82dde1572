import { randomBytes } from 'node:crypto'
import { existsSync, readdirSync, statSync } from 'node:fs'
import { isAbsolute, join, posix, relative, sep } from 'node:path'
import { isLocked, LogReader, type Numbered } from '../../journal/log.ts'
import { Fault } from '../../wire/fault.ts'
import type { ChatRequest, TokenUsage } from '../chat.ts'
import { Conversation } from './conversation.ts'
import { type EndReason, SESSION, type SessionEntry, type SessionHeader } from './entries.ts'
import { OpenSession } from './open-session.ts'

export interface SessionSummary extends SessionHeader {
  file: string
  updated: number
  /** What the user said first. */
  task: string
  steps: number
  usage: TokenUsage
  state: EndReason | 'running' | 'interrupted' | 'damaged'
}

/** An entry, with where it stands. */
export interface Found {
  session: string
  step: number
  entry: Numbered<SessionEntry>
}

/** The folder of sessions in a data folder. */
export const sessionsIn = (dataDir: string): string => join(dataDir, 'sessions')

/**
 * The sessions in a folder. Reading needs no host and no lock. An id may be cut to any start that only one has.
 *
 * @example
 * const sessions = new Sessions('.mortise/sessions')
 * for (const { step, entry } of sessions.entries(sessions.list()[0].id)) console.log(step, entry.type)
 */
export class Sessions {
  readonly folder: string

  constructor(folder: string) {
    this.folder = folder
  }

  /** The latest first. */
  ids(): string[] {
    const names = existsSync(this.folder) ? readdirSync(this.folder) : []
    const found = names.flatMap((name) => {
      if (!/^[\w-]+\.jsonl$/.test(name)) return []
      const stats = statSync(join(this.folder, name), { throwIfNoEntry: false })
      return stats?.size ? { id: name.slice(0, -'.jsonl'.length), updated: stats.mtimeMs } : []
    })
    return found.sort((a, b) => b.updated - a.updated).map(({ id }) => id)
  }

  /** The whole id. */
  resolve(start: string): string {
    if (/^[\w-]+$/.test(start) && existsSync(this.#fileOf(start))) return start
    const ids = start ? this.ids().filter((id) => id.startsWith(start)) : []
    if (ids.length === 1) return ids[0]
    const problem = ids.length ? 'Several sessions have an id that starts with' : 'There is no session'
    throw new Fault('not-found', `${problem} ${JSON.stringify(start.slice(0, 60))}. mortise sessions lists them.`)
  }

  /** The id of the latest that worked in this folder. */
  latest(workspace: string): string {
    const id = this.ids().find((id) => unlessDamaged(() => this.#read(id).header.workspace) === workspace)
    if (!id) throw new Fault('not-found', `There is no session to resume in ${workspace}.`)
    return id
  }

  list(ids: string[] = this.ids()): SessionSummary[] {
    return ids.flatMap((id) => unlessDamaged(() => this.summary(id)) ?? [])
  }

  summary(id: string): SessionSummary {
    const log = this.#read(id)
    const { file, header } = log
    const conversation = new Conversation()
    let task: string | undefined
    const whole = unlessDamaged(() => {
      for (const entry of log) {
        if (entry.type === 'user') task ??= entry.text
        conversation.apply(entry)
      }
      return true
    })
    const { step: steps, usage, end } = conversation
    const state = whole ? (end?.reason ?? (isLocked(file) ? 'running' : 'interrupted')) : 'damaged'
    const { created, workspace, forkOf } = header
    const updated = Math.floor(statSync(file).mtimeMs)
    return { id: this.resolve(id), created, workspace, forkOf, file, updated, task: task ?? '', steps, usage, state }
  }

  /** In flat memory. What leads up to a step, such as the user's message, counts as part of it. */
  *entries(id: string): Generator<Found> {
    const session = this.resolve(id)
    let last = 0
    for (const entry of this.#read(session)) {
      if (entry.type === 'step') last = entry.step
      yield { session, step: entry.type === 'user' || entry.type === 'setup' ? last + 1 : last, entry }
    }
  }

  /** Each request that the model answered, rebuilt from the journal. */
  *requests(id: string): Generator<{ step: number; request: ChatRequest }> {
    const conversation = new Conversation()
    for (const { step, entry } of this.entries(id)) {
      if (entry.type === 'reply') yield { step, request: conversation.request() }
      if (entry.type === 'compaction') yield { step, request: conversation.request(entry) }
      conversation.apply(entry)
    }
  }

  /** The messages, calls and results that hold some text, in any letter case. */
  search(text: string): Generator<Found> {
    const wanted = text.toLowerCase()
    return this.#find(
      () =>
        (entry): boolean =>
          wordsIn(entry).toLowerCase().includes(wanted),
    )
  }

  /** The steps that changed a file, or anything under a folder. A relative path is taken from each workspace. */
  changes(path: string): Generator<Found> {
    return this.#find(({ workspace }) => {
      const inside = isAbsolute(path) ? relative(workspace, path) : path
      const wanted = posix.join('workspace', inside.replaceAll(sep, '/'), '/')
      // A command that changed too many files to list is written down as a change to the whole workspace.
      return (entry): boolean =>
        entry.type === 'change' && (entry.path === 'workspace' || `${entry.path}/`.startsWith(wanted))
    })
  }

  /** Copies a session up to the end of a step, by default its last whole one, and gives the copy's id. */
  async fork(id: string, step?: number): Promise<string> {
    const entries = [...this.entries(id)]
    const last = entries.findLast((one) => /^(stepped|end)$/.test(one.entry.type) && one.step === (step ?? one.step))
    if (!last) throw new Fault('not-found', `The session ${id} has no whole step${step ? ` ${step}` : ''} to fork at.`)
    const fork = this.create(this.#read(id).header.workspace, { id: last.session, step: last.step })
    try {
      for (const { entry: numbered } of entries.slice(0, last.entry.seq)) {
        const { seq: _, ...entry } = numbered
        fork.write(entry)
      }
    } finally {
      await fork.close()
    }
    return fork.id
  }

  create(workspace: string, forkOf?: SessionHeader['forkOf']): OpenSession {
    const id = randomBytes(6).toString('hex')
    return new OpenSession(id, this.#fileOf(id), { id, created: Date.now(), workspace, forkOf })
  }

  /** Takes its lock, and repairs what a crash left open. */
  open(start: string, workspace: string): OpenSession {
    const id = this.resolve(start)
    const own = this.#read(id).header.workspace
    // The model would take these files for the ones that it has read. A folder that is gone may have been moved here.
    if (own !== workspace && existsSync(own)) {
      throw new Fault('invalid-input', `The session ${id} works in ${own}, and not in ${workspace}. Resume it there.`)
    }
    return new OpenSession(id, this.#fileOf(id))
  }

  *#find(testFor: (header: SessionHeader) => (entry: SessionEntry) => boolean): Generator<Found> {
    for (const id of this.ids()) {
      const found: Found[] = []
      unlessDamaged(() => {
        const test = testFor(this.#read(id).header)
        for (const one of this.entries(id)) if (test(one.entry)) found.push(one)
      })
      yield* found
    }
  }

  #read(id: string): LogReader<SessionEntry, SessionHeader> {
    return new LogReader(this.#fileOf(this.resolve(id)), SESSION)
  }

  #fileOf(id: string): string {
    return join(this.folder, `${id}.jsonl`)
  }
}

/** What was said in an entry. */
export function wordsIn(entry: SessionEntry): string {
  if (entry.type !== 'reply') return 'text' in entry ? entry.text : ''
  return [entry.text, ...entry.calls.map((call) => `${call.name} ${call.arguments}`)].join('\n')
}

/** One damaged session must not hide the others. Opening or showing it says what is wrong. */
function unlessDamaged<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch (error) {
    if (error instanceof Fault) return undefined
    throw error
  }
}
