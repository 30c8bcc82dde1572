import { Fault } from '../wire/fault.ts'
import { fromJson } from '../wire/json.ts'
import {
  checkHeader,
  damaged,
  type LogEntry,
  type LogHeader,
  type LogKind,
  type Numbered,
  problemWith,
} from './log-format.ts'
import { linesOf } from './log-lines.ts'
import { Store } from './log-store.ts'

const decoder = new TextDecoder()

/**
 * Reads a log from its start, in flat memory. It needs no lock. A last line that was cut short is left out, and any
 * other damage is thrown with its line, once the entries before it have been given.
 *
 * @example
 * const log = new LogReader(file, SESSION)
 * for (const entry of log) console.log(entry.seq, entry.type)
 */
export class LogReader<Entry extends LogEntry = LogEntry, Fields = unknown> {
  readonly file: string
  readonly header: LogHeader<Fields>
  readonly store: Store
  /** The line of the entry that was given last. */
  line = 0
  /** Once it has been read to its end: where a last line begins that was cut short. */
  tornAt: number | undefined
  /** Once it has been read to its end: the last line is whole, but for its newline. */
  lacksNewline = false
  readonly #kind: LogKind<Entry> | undefined
  readonly #headerLine: number

  /** Without a kind, it reads a log of any. */
  constructor(file: string, kind?: LogKind<Entry>) {
    this.file = file
    this.store = new Store(file)
    this.#kind = kind
    const [line, header] = firstValue(file)
    if (line === undefined) throw new Fault('invalid-input', `${file} is empty. Its writer may have only just begun.`)
    this.#headerLine = line
    this.header = fromJson(checkHeader(header, file, kind)) as LogHeader<Fields>
  }

  *[Symbol.iterator](): Generator<Numbered<Entry>> {
    let seq = 0
    for (const { lines, first, offset, open } of linesOf(this.file)) {
      this.lacksNewline = open
      for (let index = Math.max(0, this.#headerLine + 1 - first); index < lines.length; index++) {
        const text = lines[index]
        let json: unknown
        try {
          json = JSON.parse(text)
        } catch {
          if (open) [this.tornAt, this.lacksNewline] = [offset, false]
          else if (text.trim()) throw damaged(this.file, first + index, 'it is not JSON')
          continue
        }
        this.line = first + index
        yield this.#load(json as Numbered<Entry>, text, ++seq)
      }
    }
  }

  #load(json: Numbered<Entry>, text: string, seq: number): Numbered<Entry> {
    try {
      if (json?.seq !== seq) {
        throw new Error(`entry ${seq} belongs here, and it is ${typeof json?.seq === 'number' ? json.seq : 'none'}`)
      }
      let entry = (text.includes('"$') ? fromJson(json) : json) as Numbered<Entry>
      if ('beside' in entry) entry = this.#withStored(entry)
      const problem = problemWith(entry, this.#kind)
      if (problem) throw new Error(problem)
      return entry
    } catch (error) {
      throw damaged(this.file, this.line, Fault.from(error).message.replace(/\.$/, ''))
    }
  }

  #withStored({ beside, ...entry }: { beside: unknown }): Numbered<Entry> {
    const stored = Object.entries(beside as Record<string, string>).map(([key, name]) => {
      const content = this.store.get(name)
      return [key, name.endsWith('.json') ? fromJson(JSON.parse(decoder.decode(content))) : content]
    })
    return { ...Object.fromEntries(stored), ...entry }
  }
}

function firstValue(file: string): [line?: number, value?: unknown] {
  for (const { lines, first } of linesOf(file)) {
    const index = lines.findIndex((line) => line.trim())
    if (index < 0) continue
    try {
      return [first + index, JSON.parse(lines[index].trim())]
    } catch {
      return [first + index]
    }
  }
  return []
}
