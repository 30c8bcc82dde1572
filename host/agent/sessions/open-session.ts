import { type LogWriter, type Numbered, openLog } from '../../journal/log.ts'
import { Conversation } from './conversation.ts'
import { SESSION, type SessionEntry, type SessionHeader } from './entries.ts'

const NOT_STARTED = 'This call was not started, so it changed nothing.'
const UNKNOWN = 'This call was interrupted, and its outcome is unknown. Check what it did before you repeat it.'

/** A session's journal, held by its only writer, with the conversation that it comes to. */
export class OpenSession {
  readonly id: string
  readonly file: string
  readonly conversation = new Conversation()
  onEntry: ((entry: Numbered<SessionEntry>) => void) | undefined
  readonly #log: LogWriter<SessionEntry>

  /** The header is for a session that is new. */
  constructor(id: string, file: string, header?: SessionHeader) {
    this.id = id
    this.file = file
    this.#log = openLog(file, SESSION, { header, onEntry: (entry) => this.conversation.apply(entry) })
    this.closeCalls()
  }

  write(entry: SessionEntry): void {
    const seq = this.#log.append(entry)
    this.conversation.apply(entry)
    this.onEntry?.({ seq, ...entry })
  }

  /** Gives each open call a result, since no model takes a conversation without. */
  closeCalls(): void {
    const { open, started } = this.conversation
    for (const { id } of open) {
      this.write({ type: 'result', call: id, ok: false, text: started.includes(id) ? UNKNOWN : NOT_STARTED, ms: 0 })
    }
  }

  flush(): Promise<void> {
    return this.#log.flush()
  }

  close(): Promise<void> {
    return this.#log.close()
  }
}
