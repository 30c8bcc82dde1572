import { printable } from '../../wire/printable.ts'
import type { Wasi } from './wasi.ts'

/** As much as one entry of the log holds. A longer line goes on in the next. */
const MAX_LINE_LENGTH = 8192
/** A panic's message and the top of its stack. */
const MAX_PANIC_LENGTH = 2048
/** How Go and Rust begin their last words. */
const PANIC = /^(panic: |fatal error: |thread '.{0,80}panicked at )/
/** Even a line that is empty or dropped has to be found. */
const LINE_FUEL = 200
const LEVELS = { stdout: 'info', stderr: 'warn' }

export type Channel = keyof typeof LEVELS

/** Turns stdout and stderr into entries of the log, one for each line. Nothing is kept from one call to the next. */
export class Output {
  readonly #wasi: Wasi
  readonly #unfinished = new Map<Channel, { decoder: InstanceType<typeof TextDecoder>; text: string }>()
  #lastWords = ''
  #panicking = false

  constructor(wasi: Wasi) {
    this.#wasi = wasi
  }

  write(channel: Channel, bytes: Uint8Array): void {
    const line = this.#unfinished.get(channel) ?? { decoder: new TextDecoder(), text: '' }
    this.#unfinished.set(channel, line)
    const added = line.decoder.decode(bytes, { stream: true })
    const text = line.text + added
    let start = 0
    let logging = true
    for (let newline = indexIn(added, 0) + line.text.length; ; ) {
      const end = Math.min(newline, cutAfter(text, start))
      if (end >= text.length) break
      // Once the log refuses a line, the rest of this write is dropped unasked.
      logging = this.#line(channel, text.slice(start, end), logging)
      start = end === newline ? end + 1 : end
      if (end === newline) newline = indexIn(text, start)
    }
    line.text = text.slice(start)
  }

  /** `reason`, or the panic that came before it. */
  explain(reason: string): string {
    this.#flush()
    const words = printable(this.#lastWords, { multiline: true })
    if (this.#panicking) return words
    return words ? `${reason}. Its last line on stderr was: ${words}` : reason
  }

  /** The guest has left. */
  end(): void {
    this.#flush()
    this.#lastWords = ''
    this.#panicking = false
  }

  #flush(): void {
    for (const [channel, { decoder, text }] of this.#unfinished) this.#line(channel, text + decoder.decode(), true)
    this.#unfinished.clear()
  }

  #line(channel: Channel, text: string, logging: boolean): boolean {
    this.#wasi.machine.budget.charge(LINE_FUEL)
    const message = text.trimEnd()
    if (!message) return logging
    if (channel === 'stderr') this.#remember(message)
    return logging && this.#wasi.tryAsk('log.write', { level: LEVELS[channel], message }) !== undefined
  }

  #remember(line: string): void {
    const words = this.#panicking ? this.#lastWords : ''
    if (words.length >= MAX_PANIC_LENGTH) return
    this.#lastWords = (words ? `${words}\n${line}` : line).slice(0, MAX_PANIC_LENGTH).toWellFormed()
    this.#panicking ||= PANIC.test(line)
  }
}

function indexIn(text: string, start: number): number {
  const index = text.indexOf('\n', start)
  return index < 0 ? text.length : index
}

/** Where a line that is too long is cut, which is never inside a surrogate pair. */
function cutAfter(text: string, start: number): number {
  const end = start + MAX_LINE_LENGTH
  return end < text.length && (text.codePointAt(end - 1) as number) > 0xffff ? end - 1 : end
}
