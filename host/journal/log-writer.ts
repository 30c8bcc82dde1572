import { Fault } from '../wire/fault.ts'
import { fromJson, toJson } from '../wire/json.ts'
import { formatSize } from '../wire/units.ts'
import { Batch } from './log-batch.ts'
import { LOG_FORMAT, type LogEntry, type LogKind, MAX_INLINE, MAX_LINE, problemWith } from './log-format.ts'

/** Where a log goes. Only `write` is needed, so a runtime without files can keep one in memory or send it on. */
export interface Sink {
  /** Whole lines in UTF-8. The bytes are good only until this returns. */
  write(lines: Uint8Array): void
  /** Keeps content once, and returns its name. Without this, large values stay in their lines. */
  store?(content: Uint8Array, extension: 'bin' | 'json' | 'wasm'): string
  /** Resolves once all that was written would survive a loss of power. */
  sync?(): Promise<void>
  close?(): void
}

/** A batch is written when it is this large or this old, whichever comes first. A crash loses no more than that. */
const BATCH_BYTES = 128 * 1024
const BATCH_MS = 50

const encoder = new TextEncoder()

/** Appends numbered entries to a sink. Once the sink has failed, every further use throws that failure. */
export class LogWriter<Entry extends LogEntry = LogEntry> {
  /** The number of the last entry. */
  seq: number
  /** The bytes that have gone to the sink, in lines and beside them. */
  size = 0
  readonly sink: Sink
  readonly #kind: LogKind<Entry>
  readonly #batch = new Batch()
  #lineStart = 0
  #timer: ReturnType<typeof setTimeout> | undefined
  #failure: Fault | undefined
  #closing: Promise<void> | undefined

  /** It begins a log with the fields of its header, or goes on with one after the entry of that number. */
  constructor(sink: Sink, kind: LogKind<Entry>, start: object | number) {
    this.sink = sink
    this.#kind = kind
    this.seq = typeof start === 'number' ? start : 0
    if (typeof start === 'number') return
    const identity = { mortise: kind.name, format: LOG_FORMAT, version: kind.version }
    this.#batch.text(`${loadable({ ...identity, ...start, ...identity })}\n`)
    this.drain()
  }

  /** Returns the entry's number. An entry that could not be loaded again is refused, and leaves no trace. */
  append(entry: Entry): number {
    if (this.#failure) throw this.#failure
    const reserved = 'seq' in entry || 'beside' in entry
    const problem = reserved ? 'the fields seq and beside belong to the log' : problemWith(entry, this.#kind)
    if (problem) throw new Fault('invalid-input', `The ${this.#kind.name} cannot take this entry: ${problem}.`)
    let fields = ''
    let beside: Record<string, string> | undefined
    for (const [key, value] of Object.entries(entry)) {
      if (value === undefined) continue
      const isLargeBinary = value instanceof Uint8Array && value.length >= MAX_INLINE && this.sink.store
      const content = isLargeBinary ? value : loadable(value)
      if (content.length < MAX_INLINE || !this.sink.store) fields += `,${JSON.stringify(key)}:${content}`
      else beside = { ...beside, [key]: this.#store(content) }
    }
    this.beginLine().text(beside ? `${fields},"beside":${JSON.stringify(beside)}` : fields)
    return this.endLine()
  }

  /** For a writer that spells its own lines: it adds `,"key":value` for each field, then calls `endLine`. */
  beginLine(): Batch {
    if (this.#failure) throw this.#failure
    this.#lineStart = this.#batch.length
    this.#batch.ascii(`{"seq":${this.seq + 1}`)
    return this.#batch
  }

  endLine(): number {
    const batch = this.#batch
    batch.ascii('}\n')
    if (batch.length - this.#lineStart > MAX_LINE) {
      this.abandonLine()
      throw tooLong()
    }
    if (batch.length >= BATCH_BYTES) this.drain()
    else this.#timer ??= setTimeout(this.#drainLater, BATCH_MS)
    return ++this.seq
  }

  abandonLine(): void {
    this.#batch.length = this.#lineStart
  }

  /** Hands the batch to the sink now. It then survives the end of this process, though not that of the machine. */
  drain(): void {
    clearTimeout(this.#timer)
    this.#timer = undefined
    if (this.#failure) throw this.#failure
    const { bytes, length } = this.#batch
    if (length === 0) return
    try {
      this.sink.write(bytes.subarray(0, length))
    } catch (error) {
      throw this.#fail(error)
    }
    this.size += length
    this.#batch.clear()
  }

  /** Resolves once every entry so far is durable. */
  async flush(): Promise<void> {
    this.drain()
    await this.sink.sync?.().catch((error) => Promise.reject(this.#fail(error)))
  }

  /** Flushes, and lets another writer in. */
  close(): Promise<void> {
    this.#closing ??= this.flush().finally(() => this.sink.close?.())
    this.#failure ??= new Fault('unavailable', `The ${this.#kind.name} has been closed.`)
    return this.#closing
  }

  #store(content: Uint8Array | string): string {
    const bytes = typeof content === 'string' ? encoder.encode(content) : content
    if (bytes.length > MAX_LINE) throw tooLong()
    this.size += bytes.length
    try {
      return this.sink.store?.(bytes, bytes === content ? 'bin' : 'json') as string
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
