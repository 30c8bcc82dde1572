import { randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { sha256 } from '../platform/cache.ts'
import { MAX_LINE } from './log-format.ts'
import { folderOf } from './parts.ts'

const STORED_NAME = /^([\da-f]{64})\.(?:bin|json|wasm)$/

/** The folder beside a log, in which each file is named by its SHA-256: `run.files` for `run.jsonl`. */
export class Store {
  readonly folder: string
  #unsynced = new Set<string>()

  constructor(log: string) {
    this.folder = folderOf(log)
  }

  put(content: Uint8Array, extension: string): string {
    const name = `${sha256(content)}.${extension}`
    const file = join(this.folder, name)
    if (statSync(file, { throwIfNoEntry: false })?.size === content.length) return name
    if (mkdirSync(this.folder, { recursive: true, mode: 0o700 })) this.#unsynced.add(dirname(this.folder))
    const draft = join(this.folder, `${randomUUID()}.draft`)
    writeFileSync(draft, content, { mode: 0o600 })
    renameSync(draft, file)
    this.#unsynced.add(file).add(this.folder)
    return name
  }

  /** What it throws completes the sentence "the line is damaged". */
  get(name: string): Uint8Array {
    const [, hash] = STORED_NAME.exec(name) ?? []
    if (!hash) throw new Error('it names a stored value by something other than its hash')
    const file = join(this.folder, name)
    if (!existsSync(file)) throw new Error(`${file} is missing. Keep that folder beside the journal`)
    const stats = statSync(file)
    const content = stats.isFile() && stats.size <= MAX_LINE ? readFileSync(file) : undefined
    if (!content || sha256(content) !== hash) throw new Error(`${file} has been changed`)
    return new Uint8Array(content.buffer, content.byteOffset, content.length)
  }

  /** The files and folders that have changed since this was last asked. */
  takeUnsynced(): string[] {
    const paths = [...this.#unsynced]
    this.#unsynced = new Set()
    return paths
  }
}
