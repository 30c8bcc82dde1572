import { closeSync, fchmodSync, fdatasync, ftruncateSync, openSync, writeFileSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { dirname } from 'node:path'
import { promisify } from 'node:util'
import { Store } from './log-store.ts'
import type { Sink } from './log-writer.ts'

/** Appends to a file that only its owner can read. */
export class FileSink implements Sink {
  readonly #fd: number
  readonly #store: Store
  readonly #onClose: () => void
  /** Until it has been synced, a new file may be missing from its folder after a loss of power. */
  #folder: string[]
  #syncing: Promise<unknown> = Promise.resolve()

  constructor(file: string, onClose: () => void) {
    this.#fd = openSync(file, 'a', 0o600)
    fchmodSync(this.#fd, 0o600)
    this.#store = new Store(file)
    this.#onClose = onClose
    this.#folder = [dirname(file)]
  }

  write(lines: Uint8Array): void {
    writeFileSync(this.#fd, lines)
  }

  store(content: Uint8Array, extension: string): string {
    return this.#store.put(content, extension)
  }

  truncate(length: number): void {
    ftruncateSync(this.#fd, length)
  }

  /** One at a time, so that none returns while an earlier one is still syncing a value that its lines refer to. */
  async sync(): Promise<void> {
    const paths = [...this.#store.takeUnsynced(), ...this.#folder]
    this.#folder = []
    this.#syncing = this.#syncing.then(async () => {
      for (const path of paths) await syncPath(path)
      await promisify(fdatasync)(this.#fd)
    })
    await this.#syncing
  }

  close(): void {
    closeSync(this.#fd)
    this.#onClose()
  }
}

async function syncPath(path: string): Promise<void> {
  // Windows opens no folder, and syncs only what is open for writing.
  const handle = await (process.platform === 'win32' ? open(path, 'r+').catch(() => {}) : open(path, 'r'))
  await handle?.sync().finally(() => handle.close())
}
