/** A terminal has one line that is written over. A file gets a new line now and then. */
const INTERVAL_MS = process.stderr.isTTY ? 100 : 10_000
const CLEAR_LINE = '\r\x1b[K'

/** Tells on stderr how far a long command has come. */
export class Progress {
  readonly #start = performance.now()
  #shown = this.#start

  get seconds(): number {
    return Math.round((performance.now() - this.#start) / 1000)
  }

  show(words: string): void {
    if (performance.now() - this.#shown < INTERVAL_MS) return
    this.#shown = performance.now()
    const line = `${this.seconds} s: ${words}`
    process.stderr.write(process.stderr.isTTY ? CLEAR_LINE + line : `${line}\n`)
  }

  /** Makes way for other output. */
  clear(): void {
    if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE)
  }
}
