// An append-only log in JSON Lines, on disk. Recordings and the agent's sessions are both kept in one.
import { existsSync, mkdirSync, realpathSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import { Fault } from '../wire/fault.ts'
import { FileSink } from './log-file.ts'
import type { LogEntry, LogKind, Numbered } from './log-format.ts'
import { lock } from './log-lock.ts'
import { LogReader } from './log-reader.ts'
import { type HeaderFields, LogWriter } from './log-writer.ts'

export type { LogEntry, LogHeader, LogKind, Numbered } from './log-format.ts'
export { isLocked } from './log-lock.ts'
export { LogReader, type LogWriter }

export interface OpenOptions<Entry> {
  /** The fields of the header, if the log is new. */
  header?: HeaderFields
  /** Given each entry that is there already, while no other process can add one. */
  onEntry?(entry: Numbered<Entry>): void
}

/** What to do for each open log if the process exits without closing it. */
const atExit = new Set<() => void>()
process.on('exit', () => {
  for (const leave of atExit) leave()
})

/**
 * Opens a log as its only writer: a new one, or one that exists, to go on after its last whole entry.
 *
 * @example
 * const log = openLog(file, SESSION, { header: { model }, onEntry: (entry) => history.push(entry) })
 * log.append({ type: 'user', text })
 * await log.flush()
 * await log.close()
 */
export function openLog<Entry extends LogEntry>(
  file: string,
  kind: LogKind<Entry>,
  { header = {}, onEntry }: OpenOptions<Entry> = {},
): LogWriter<Entry> {
  const unlock = opening(file, () => {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
    if (existsSync(file) && !statSync(file).isFile()) throw new Error('it is not a file')
    return lock(existsSync(file) ? realpathSync(file) : file)
  })
  let log: LogWriter<Entry> | undefined
  let sink: FileSink | undefined
  const leave = (): void => {
    try {
      log?.drain()
    } catch {
      // It has failed before, or is closing.
    }
    atExit.delete(leave)
    unlock()
  }
  try {
    const size = statSync(file, { throwIfNoEntry: false })?.size
    const reader = size ? new LogReader(file, kind) : undefined
    let seq = 0
    for (const entry of reader ?? []) {
      seq = entry.seq
      onEntry?.(entry)
    }
    sink = opening(file, () => new FileSink(file, leave))
    if (reader?.tornAt !== undefined) sink.truncate(reader.tornAt)
    if (reader?.lacksNewline) sink.write(Buffer.from('\n'))
    log = new LogWriter(sink, kind, reader ? seq : header, size)
    atExit.add(leave)
    return log
  } catch (error) {
    if (sink) sink.close()
    else unlock()
    throw error
  }
}

function opening<T>(file: string, work: () => T): T {
  try {
    return work()
  } catch (error) {
    if (error instanceof Fault) throw error
    throw new Fault('unavailable', `${file} cannot be written: ${Fault.from(error).message}.`, { cause: error })
  }
}
