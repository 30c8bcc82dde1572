import { dirname, join, resolve } from 'node:path'
import type { Kernel } from '../../kernel/kernel.ts'
import { binaryListeners } from '../../platform/compile.ts'
import { userDataDir } from '../../platform/folders.ts'
import type { Code } from '../../sandbox/code.ts'
import type { Sandbox } from '../../sandbox/sandbox.ts'
import { Fault } from '../../wire/fault.ts'
import { JOURNAL, type Line } from '../entries.ts'
import { type LogWriter, openLog } from '../log.ts'
import { automaticIn, folderOf, laterParts, partOf } from '../parts.ts'
import { type RecordOptions, type RecordSettings, settingsOf } from './options.ts'
import { Recorder } from './recorder.ts'
import { prune } from './retention.ts'

/** A quiet host may not begin a new part for weeks, and old recordings must still go. */
const PRUNE_INTERVAL_MS = 3_600_000

/**
 * A host's recording on disk.
 *
 * @example
 * const host = await createHost({ record: true, dataDir: '.mortise' })
 * await host.journal.flush()
 * console.log(host.journal.file)
 */
export class Recording {
  /** The part that is being written. */
  file!: string
  /** What it writes outside the data folder, which no mount may expose. */
  readonly paths: string[]
  readonly #kernel: Kernel
  readonly #recorder: Recorder
  readonly #settings: RecordSettings
  readonly #first: string
  #part: number

  constructor(kernel: Kernel, sandbox: Sandbox, record: true | string | RecordOptions, dataDir = userDataDir()) {
    this.#kernel = kernel
    this.#settings = settingsOf(record)
    const { file, level, segment } = this.#settings
    this.#first = resolve(file ?? automaticIn(join(dataDir, 'journals')))
    this.paths = file ? [this.#first, folderOf(this.#first), `${this.#first}.lock`] : []
    // A recording that is there already is added to. A host that restarts must not erase the record of why it had to.
    this.#part = laterParts(this.#first).at(-1) ?? 1

    const binaries = new WeakMap<Code, Uint8Array>()
    const keep = (code: Code, bytes: Uint8Array): unknown => binaries.has(code) || binaries.set(code, bytes)
    this.#recorder = new Recorder(kernel, sandbox, {
      level,
      segment,
      open: (header): LogWriter<Line> => this.#open(header),
      binaryOf: (code): Uint8Array | undefined => binaries.get(code),
    })
    if (level === 'everything') binaryListeners.add(keep)
    const pruning = setInterval(() => this.#prune(), PRUNE_INTERVAL_MS).unref()
    kernel.onClose.push(() => {
      binaryListeners.delete(keep)
      clearInterval(pruning)
    })
  }

  /** All its parts, in order. */
  get files(): string[] {
    return [1, ...laterParts(this.#first)].map((part) => partOf(this.#first, part))
  }

  /** Resolves once all that has been recorded is durable, and rejects if the recording has failed. */
  flush(): Promise<void> {
    return this.#recorder.flush()
  }

  #open(header: () => object): LogWriter<Line> {
    const part = this.#part++
    this.file = partOf(this.#first, part)
    const log = openLog(this.file, JOURNAL, { header: () => ({ part, ...header() }) })
    this.#prune()
    return log
  }

  #prune(): void {
    try {
      if (!this.#settings.file) prune(dirname(this.#first), this.#settings)
    } catch (error) {
      this.#kernel.warn('host', `Old recordings could not be deleted: ${Fault.from(error).message}`)
    }
  }
}
