import { Fault } from '../wire/fault.ts'
import { stringify } from '../wire/json.ts'
import type { TokenUsage } from './chat.ts'
import type { OpenSession } from './sessions/open-session.ts'
import { outcomeOf, type Rig, type RunOptions, Task, type TaskOutcome } from './task.ts'

/** A conversation with an agent, which takes one task at a time. */
export class AgentSession {
  readonly id: string
  readonly file: string
  readonly #journal: OpenSession
  readonly #rig: () => Rig
  readonly #onClose: () => void
  readonly #closing = new AbortController()
  #running: Promise<unknown> | undefined

  constructor(journal: OpenSession, rig: () => Rig, onClose: () => void) {
    this.id = journal.id
    this.file = journal.file
    this.#journal = journal
    this.#rig = rig
    this.#onClose = onClose
  }

  /** Of all its tasks. */
  get usage(): TokenUsage {
    return { ...this.#journal.conversation.usage }
  }

  /** Whether its last task is not done, so that `run()` would go on with it. */
  get unfinished(): boolean {
    const { messages, end } = this.#journal.conversation
    return messages.length > 0 && end?.reason !== 'done'
  }

  /**
   * Works on a task until it is done or stopped. With none, it goes on with the last, unless that is done.
   * It rejects only if the journal cannot be written: whatever else stops a task is the outcome's `reason`.
   */
  async run(task?: string, options: RunOptions = {}): Promise<TaskOutcome> {
    const journal = this.#journal
    const { messages } = journal.conversation
    if (this.#running)
      throw new Fault('unavailable', `The session ${this.id} is at work. Wait for its task, or cancel it.`)
    if (task === undefined ? messages.length === 0 : !task.trim())
      throw new Fault('invalid-input', 'Give the agent a task.')
    if (task === undefined && !this.unfinished) return outcomeOf(journal, { reason: 'done' })

    const rig = this.#rig()
    const signal = AbortSignal.any([this.#closing.signal, ...(options.signal ? [options.signal] : [])])
    journal.onEntry = (entry): void => {
      try {
        options.onEntry?.(entry)
      } catch (error) {
        rig.host.kernel.warn('host', `An onEntry listener failed: ${Fault.from(error).message}`)
      }
    }
    if (!isSame(rig.setup, journal.conversation.setup)) journal.write({ type: 'setup', ...rig.setup })
    if (task !== undefined) journal.write({ type: 'user', text: task.toWellFormed(), at: Date.now() })
    const outcome = new Task(journal, rig, { ...options, signal }).perform()
    this.#running = outcome
    try {
      return await outcome
    } finally {
      this.#running = journal.onEntry = undefined
    }
  }

  /** Cancels its task, and lets go of its journal. */
  async close(): Promise<void> {
    this.#closing.abort()
    await this.#running?.catch(() => {})
    this.#onClose()
    await this.#journal.close()
  }
}

/** The one from the journal has a type and a number beside its fields. */
function isSame(setup: object, written: object | undefined): boolean {
  const { type: _type, seq: _seq, ...fields } = (written ?? {}) as Record<string, unknown>
  return stringify(setup) === stringify(fields)
}
