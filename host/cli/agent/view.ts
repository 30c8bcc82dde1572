import type { ChatProgress, ToolCall } from '../../agent/chat.ts'
import type { SessionEntry } from '../../agent/sessions/entries.ts'
import type { TaskOutcome } from '../../agent/task.ts'
import { printable } from '../../wire/printable.ts'
import { counted } from '../../wire/problem.ts'
import { print } from '../terminal.ts'
import { oneLine, styled, timeWords, totalsWords } from './style.ts'

/** Shows one task as it goes. A terminal gets the model's text as it is written, and a pipe only the answer. */
export class View {
  readonly #streams = !!process.stdout.isTTY
  #calls: ToolCall[] = []
  /** What is being streamed, on a line that has not ended. */
  #open: 'text' | 'reasoning' | undefined
  #sawText = false

  readonly onProgress = ({ text, reasoning, retry }: ChatProgress): void => {
    if (retry) this.#line(styled('yellow', `${oneLine(retry, 300)} Trying again.`))
    if (reasoning && process.stderr.isTTY) {
      this.#switchTo('reasoning')
      process.stderr.write(styled('dim', reasoning))
    }
    if (text) this.#stream(text)
  }

  readonly onEntry = (entry: SessionEntry): void => {
    if (entry.type === 'reply') {
      // A model plugin need not stream.
      if (!this.#sawText && entry.text) this.#stream(entry.text)
      this.#switchTo(undefined)
      this.#calls = entry.calls
    } else if (entry.type === 'compaction') {
      this.#line(styled('dim', `Summarised ${counted(entry.dropped, 'message')} to make room.`))
    } else if (entry.type === 'result') {
      const call = this.#calls.find(({ id }) => id === entry.call)
      const words = oneLine(`${call?.name ?? entry.call} ${call?.arguments ?? ''}`)
      this.#line(
        `${entry.ok ? styled('green', '✓') : styled('red', '✗')} ${words} ${styled('dim', timeWords(entry.ms))}`,
      )
      if (!entry.ok) this.#line(styled('dim', `  ${oneLine(entry.text, 300)}`))
    }
    this.#sawText = false
  }

  end({ session, message, text, steps, usage }: TaskOutcome): void {
    if (text && !(this.#streams && steps > 0)) print(text)
    if (message) this.#line(styled('red', message))
    this.#line(styled('dim', `${totalsWords(steps, usage)}. Session ${session}`))
  }

  #stream(text: string): void {
    if (!this.#streams) return
    this.#sawText = true
    this.#switchTo('text')
    process.stdout.write(printable(text, { multiline: true }))
  }

  #line(text: string): void {
    this.#switchTo(undefined)
    process.stderr.write(`${text}\n`)
  }

  #switchTo(kind: 'text' | 'reasoning' | undefined): void {
    if (this.#open && this.#open !== kind) (this.#open === 'text' ? process.stdout : process.stderr).write('\n')
    this.#open = kind
  }
}
