import { Fault } from '../wire/fault.ts'

/** The version of what all logs share: the header, the numbering, the tags and the files beside them. */
export const LOG_FORMAT = 1

/** In bytes. There is room for the largest plugin in base64, and the line is still a string that every engine can hold. */
export const MAX_LINE = 256 * 2 ** 20

/** A field this long is stored beside the log. Below it, making a file takes longer than writing the value again. */
export const MAX_INLINE = 32 * 1024

/** What a writer appends. The log adds `seq`, which counts from 1. */
export interface LogEntry {
  type: string
}

export type Numbered<Entry> = Entry & { seq: number }

/** The first line: `mortise` names the kind, `format` is the log's version and `version` the kind's. */
export type LogHeader<Fields = unknown> = Fields & { mortise: string; format: number; version: number }

/**
 * One use of the log.
 *
 * @example
 * const SESSION: LogKind<SessionEntry> = { name: 'session', version: 1, problemWith: (entry) => undefined }
 */
export interface LogKind<Entry extends LogEntry = LogEntry> {
  name: string
  version: number
  /** What is wrong with an entry, if anything. Writer and reader both ask, so what was written can be loaded. */
  problemWith?(entry: Entry): string | undefined
}

export function problemWith<Entry extends LogEntry>(entry: Entry, kind?: LogKind<Entry>): string | undefined {
  return typeof entry.type === 'string' && entry.type ? kind?.problemWith?.(entry) : 'it has no type'
}

export function checkHeader(header: unknown, name: string, kind?: Pick<LogKind, 'name' | 'version'>): LogHeader {
  const { mortise, format, version } = (header ?? {}) as Partial<LogHeader>
  if (typeof mortise !== 'string' || typeof format !== 'number' || typeof version !== 'number') {
    throw new Fault('invalid-input', `${name} is not a journal: its first line is not a Mortise header.`)
  }
  const newer = (what: string, found: number, known: number): Fault =>
    new Fault('invalid-input', `${name} has ${what} ${found}, and this Mortise reads up to ${known}. Upgrade Mortise.`)
  if (format > LOG_FORMAT) throw newer('log format', format, LOG_FORMAT)
  if (kind && mortise !== kind.name) {
    throw new Fault('invalid-input', `${name} is a ${mortise.slice(0, 40)}, not a ${kind.name}.`)
  }
  if (kind && version > kind.version) throw newer(`${kind.name} version`, version, kind.version)
  return header as LogHeader
}

export function damaged(name: string, line: number, problem: string): Fault {
  const advice = 'The lines before it can still be read from a copy that ends there.'
  return new Fault('invalid-input', `${name}:${line} is damaged: ${problem}.\n${advice}`, { details: { line } })
}
