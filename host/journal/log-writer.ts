import type { Disposer } from '../kernel/scope.ts'
import { inBackground } from '../kernel/time.ts'
import { Fault } from '../wire/fault.ts'
import { fromJson, toJson } from '../wire/json.ts'
import { formatSize } from '../wire/units.ts'
import { Batch } from './log-batch.ts'
import { LOG_FORMAT, type LogEntry, type LogKind, MAX_INLINE, MAX_LINE, problemWith } from './log-format.ts'

type Extension = 'bin' | 'json' | 'wasm'

/** A function is asked when the first batch is written, so that the header can tell of what came just after the start. */
export type HeaderFields = object | (() => object)

/** Where a log goes. Only `write` is needed, so a runtime without files can keep one in memory or send it on. */
export interface Sink {
  /** Whole lines in UTF-8. The bytes are good only until this returns. */
  write(lines: Uint8Array): void
  /** Keeps content once, and returns its name. Without this, large values stay in their lines. */
  store?(content: Uint8Array, extension: Extension): string
  /** Resolves once all that was written would survive a loss of power. */
  sync?(): Promise<void>
  close?(): void
}

/** A batch is written when it is this large or this old, whichever comes first. A crash loses no more than that. */
const BATCH_BYTES = 128 * 1024
const BATCH_MS = 50
/** How long a header that is given as a function waits for more to tell. */
const FIRST_BATCH_MS = 1000

const encoder = new TextEncoder()

/** Appends numbered entries to a sink. Once the sink has failed, every further use throws that failure. */
export class LogWriter<Entry extends LogEntry = LogEntry> {
  /** The number of the last entry. */
  seq: number
  readonly sink: Sink
  readonly #kind: LogKind<Entry>
  readonly #batch = new Batch()
  /** Where the last whole line in the batch ends. */
  #end = 0
  #written: number
  #beside: Record<string, string | undefined> | undefined
  #header: (() => object) | undefined
  #cancelTimer: Disposer | undefined
  #failure: Fault | undefined
  #closing: Promise<void> | undefined

  /** It begins a log with a header, or goes on with one of `size` bytes after the entry of that number. */
  constructor(sink: Sink, kind: LogKind<Entry>, start: HeaderFields | number, size = 0) {
    this.#written = size
    this.sink = sink
    this.#kind = kind
    this.seq = typeof start === 'number' ? start : 0
    if (typeof start === 'function') this.#header = start as () => object
    else if (typeof start === 'object') this.#writeHeader(start)
  }

  /** Returns the entry's number. An entry that could not be loaded again is refused, and leaves no trace. */
  append(entry: Entry): number {
    const reserved = 'seq' in entry || 'beside' in entry
    const problem = reserved ? 'the fields seq and beside belong to the log' : problemWith(entry, this.#kind)
    if (problem) throw new Fault('invalid-input', `The ${this.#kind.name} cannot take this entry: ${problem}.`)
    this.beginLine()
    for (const [key, value] of Object.entries(entry)) this.field(key, value)
    return this.endLine()
  }

  /** For a writer that spells its own lines: it adds `,"key":value` for each field, then calls `endLine`. */
  beginLine(): Batch {
    if (this.#failure) throw this.#failure
    // Whatever is past the end is what was left of a line that was refused.
    this.#batch.length = this.#end
    this.#beside = undefined
    this.#batch.ascii('{"seq":')
    this.#batch.integer(this.seq + 1)
    return this.#batch
  }

  /** Adds any value to the line that has been begun, or else stores it beside the log. */
  field(key: string, value: unknown): void {
    if (value === undefined) return
    const isLargeBinary = value instanceof Uint8Array && value.length >= MAX_INLINE && this.sink.store
    const content = isLargeBinary ? value : loadable(value)
    if (content.length < MAX_INLINE || !this.sink.store) this.#batch.text(`,${JSON.stringify(key)}:${content}`)
    else this.#beside = { ...this.#beside, [key]: this.store(content, isLargeBinary ? 'bin' : 'json') }
  }

  endLine(): number {
    const batch = this.#batch
    if (this.#beside) batch.text(`,"beside":${JSON.stringify(this.#beside)}`)
    batch.ascii('}\n')
    if (batch.length - this.#end > MAX_LINE) throw tooLong()
    this.#end = batch.length
    if (batch.length >= BATCH_BYTES) this.drain()
    else this.#cancelTimer ??= inBackground(this.#header ? FIRST_BATCH_MS : BATCH_MS, this.#drainLater)
    return ++this.seq
  }

  /** Keeps content beside the log, and returns its name, if the sink has such a place. */
  store(content: Uint8Array | string, extension: Extension): string | undefined {
    const bytes = typeof content === 'string' ? encoder.encode(content) : content
    if (bytes.length > MAX_LINE) throw tooLong()
    this.#written += bytes.length
    try {
      return this.sink.store?.(bytes, extension)
    } catch (error) {
      throw this.#fail(error)
    }
  }

  /** The bytes that it has taken, in lines and beside them. */
  get size(): number {
    return this.#written + this.#end
  }

  /** Hands the batch to the sink now. It then survives the end of this process, though not that of the machine. */
  drain(): void {
    this.#cancelTimer?.()
    this.#cancelTimer = undefined
    if (this.#failure) throw this.#failure
    if (this.#header) this.#writeHeader(this.#header())
    if (this.#end > 0) this.#write(this.#batch.bytes.subarray(0, this.#end))
    this.#end = 0
    this.#batch.clear()
  }

  /** Resolves once every entry so far is durable. */
  async flush(): Promise<void> {
    if (this.#closing) return this.#closing
    this.drain()
    await this.sink.sync?.().catch((error) => Promise.reject(this.#fail(error)))
  }

  /** Flushes, and lets another writer in. */
  close(): Promise<void> {
    this.#closing ??= this.flush().finally(() => this.sink.close?.())
    this.#failure ??= new Fault('unavailable', `The ${this.#kind.name} has been closed.`)
    return this.#closing
  }

  #writeHeader(fields: object): void {
    const identity = { mortise: this.#kind.name, format: LOG_FORMAT, version: this.#kind.version }
    const line = encoder.encode(`${loadable({ ...identity, ...fields, ...identity })}\n`)
    if (line.length > MAX_LINE) throw tooLong()
    this.#header = undefined
    this.#write(line)
  }

  #write(lines: Uint8Array): void {
    this.#written += lines.length
    try {
      this.sink.write(lines)
    } catch (error) {
      throw this.#fail(error)
    }
  }

  #fail(error: unknown): Fault {
    const message = `The ${this.#kind.name} cannot be written: ${Fault.from(error).message}`
    this.#failure = new Fault('unavailable', message, { cause: error })
    return this.#failure
  }

  readonly #drainLater = (): void => {
    try {
      this.drain()
    } catch {
      // Nobody is here to be told. The next append or flush throws it.
    }
  }
}

/** A value in tagged JSON. Of the tags, only an integer can be written and then be too large to read. */
function loadable(value: unknown): string {
  const json = toJson(value)
  const text = JSON.stringify(json)
  if (text.includes('"$int"')) fromJson(json)
  return text
}

const tooLong = (): Fault => new Fault('too-large', `An entry of a log may take up to ${formatSize(MAX_LINE)}.`)
