import { join, resolve } from 'node:path'
import { newId } from '../../kernel/ids.ts'
import type { Kernel } from '../../kernel/kernel.ts'
import { binaryListeners } from '../../platform/compile.ts'
import { userDataDir } from '../../platform/folders.ts'
import type { Code } from '../../sandbox/code.ts'
import type { Sandbox } from '../../sandbox/sandbox.ts'
import { Fault } from '../../wire/fault.ts'
import { JOURNAL, type Line } from '../entries.ts'
import { type LogWriter, openLog } from '../log.ts'
import { folderOf, laterParts, partOf } from '../parts.ts'
import { type RecordOptions, type RecordSettings, settingsOf } from './options.ts'
import { Recorder } from './recorder.ts'
import { automaticName, prune } from './retention.ts'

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
  readonly #recorder: Recorder
  readonly #settings: RecordSettings
  readonly #named: string | undefined
  readonly #folder: string
  readonly #name = newId().slice(-8)
  #part: number

  constructor(kernel: Kernel, sandbox: Sandbox, record: true | string | RecordOptions, dataDir = userDataDir()) {
    this.#settings = settingsOf(record)
    const { file, level, segment } = this.#settings
    this.#named = file && resolve(file)
    this.paths = this.#named ? [this.#named, folderOf(this.#named), `${this.#named}.lock`] : []
    this.#folder = resolve(dataDir, 'journals')
    // A recording that is there already is added to. A host that restarts must not erase the record of why it had to.
    this.#part = (this.#named && laterParts(this.#named).at(-1)) || 1

    const binaries = new WeakMap<Code, Uint8Array>()
    const keep = (code: Code, bytes: Uint8Array): unknown => binaries.has(code) || binaries.set(code, bytes)
    this.#recorder = new Recorder(kernel, sandbox, {
      level,
      segment,
      open: (header): LogWriter<Line> => this.#open(header, kernel),
      binaryOf: (code): Uint8Array | undefined => binaries.get(code),
    })
    if (level === 'everything') binaryListeners.add(keep)
    kernel.onClose.push(() => void binaryListeners.delete(keep))
  }

  /** Resolves once all that has been recorded is durable, and rejects if the recording has failed. */
  flush(): Promise<void> {
    return this.#recorder.flush()
  }

  #open(header: () => object, kernel: Kernel): LogWriter<Line> {
    const part = this.#part++
    this.file = this.#named ? partOf(this.#named, part) : join(this.#folder, automaticName(this.#name, part))
    const log = openLog(this.file, JOURNAL, { header: () => ({ part, ...header() }) })
    try {
      if (!this.#named) prune(this.#folder, this.#settings)
    } catch (error) {
      kernel.warn('host', `Old recordings could not be deleted: ${Fault.from(error).message}`)
    }
    return log
  }
}
