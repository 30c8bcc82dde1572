// Journals and the agent's sessions, a page at a time. A request picks among the files that are listed, and so names no path.
import { statSync } from 'node:fs'
import { basename, join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { type SessionSummary, Sessions, sessionsIn } from '../../agent/sessions/sessions.ts'
import type { NodeHost as Host } from '../../create-host.ts'
import { JOURNAL } from '../../journal/entries.ts'
import { LogReader } from '../../journal/log-reader.ts'
import { isAutomatic, namesIn } from '../../journal/parts.ts'
import { Fault } from '../../wire/fault.ts'
import type { Json } from '../../wire/json.ts'
import { clip } from '../../wire/problem.ts'
import { abridge } from './abridge.ts'

const PAGE = 100
const ENTRY_ROOM = 20_000
/** Each is read to its end for its summary. */
const MAX_SESSIONS = 100
/** Logs are read synchronously, so calls get their turn after this many entries. */
const TURN = 256

export interface JournalFile {
  name: string
  file: string
  size: number
  updated: number
}

export type Entry = { seq: number; type: string } & Record<string, Json>

export interface Page {
  entries: Entry[]
  /** The `from` of the pages on either side, where there are any. */
  previous?: number
  next?: number
  /** Why the rest cannot be read. */
  damage?: string
}

/** The host's own recording, and the automatic ones in its data folder. The latest first. */
export function journalsOf({ dataDir, journal }: Host): JournalFile[] {
  const folder = join(dataDir, 'journals')
  const automatic = namesIn(folder).flatMap((name) => (isAutomatic(name) ? join(folder, name) : []))
  const found = [...new Set([...(journal?.files ?? []), ...automatic])].flatMap((file) => {
    const stats = statSync(file, { throwIfNoEntry: false })
    return stats?.size ? { name: basename(file), file, size: stats.size, updated: stats.mtimeMs } : []
  })
  return found.sort((a, b) => b.updated - a.updated)
}

export function journalPage(host: Host, name: string, from: number): Promise<Page> {
  const found = journalsOf(host).find((journal) => journal.name === name)
  if (!found) throw new Fault('not-found', `There is no journal ${clip(name, 100)}.`)
  return pageOf(new LogReader(found.file, JOURNAL), from, (entry) => entry)
}

export async function sessionsOf({ dataDir }: Host): Promise<SessionSummary[]> {
  const sessions = new Sessions(sessionsIn(dataDir))
  const summaries: SessionSummary[] = []
  for (const id of sessions.ids().slice(0, MAX_SESSIONS)) {
    await setImmediate()
    for (const one of sessions.list([id])) summaries.push({ ...one, task: clip(one.task, 200) })
  }
  return summaries
}

export function sessionPage({ dataDir }: Host, id: string, from: number): Promise<Page> {
  const sessions = new Sessions(sessionsIn(dataDir))
  return pageOf(sessions.entries(sessions.resolve(id)), from, ({ step, entry }) => ({ ...entry, step }))
}

async function pageOf<Item>(items: Iterable<Item>, from: number, entryOf: (item: Item) => object): Promise<Page> {
  const entries: Entry[] = []
  const previous = from > 1 ? Math.max(1, from - PAGE) : undefined
  let seq = 0
  try {
    for (const item of items) {
      if (++seq % TURN === 0) await setImmediate()
      if (entries.length === PAGE) return { entries, previous, next: seq }
      if (seq >= from) entries.push(abridge(entryOf(item), ENTRY_ROOM) as Entry)
    }
    return { entries, previous }
  } catch (error) {
    return { entries, previous, damage: Fault.from(error).message }
  }
}
