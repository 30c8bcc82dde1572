import { isDeepStrictEqual } from 'node:util'
import { Fault } from '../../wire/fault.ts'
import type { ChatReply, ToolCall } from '../chat.ts'
import type { ToolOutcome, World } from '../step.ts'
import type { Conversation } from './conversation.ts'
import type { SessionEntry } from './entries.ts'

/** Answers one step of a replay from its entries, and notes where the loop departs from them. */
export class RecordedStep implements World {
  readonly conversation: Conversation
  /** What the host noted on the side has no bearing on the loop. */
  readonly #entries: SessionEntry[]
  /** It was not cancelled, and did not fail or crash. Of any other, only the start is known. */
  readonly #isWhole: boolean
  #difference: string | undefined

  constructor(conversation: Conversation, entries: SessionEntry[]) {
    this.conversation = conversation
    this.#entries = entries.filter(({ type }) => type !== 'decision' && type !== 'change')
    this.#isWhole = entries.some(({ type }) => type === 'stepped')
  }

  write(entry: SessionEntry): void {
    if (!isDeepStrictEqual(entry, this.#entries[0])) throw this.#depart(`adds another ${entry.type}`)
    this.#take()
  }

  async chat(): Promise<ChatReply> {
    const [next] = this.#entries
    if (next?.type === 'failure') throw Fault.fromJSON(next.fault)
    if (next?.type === 'compaction') return { text: next.text, calls: [], finish: 'stop', usage: next.usage }
    if (next?.type !== 'reply') throw this.#depart('asks the model')
    const { type: _, ...reply } = next
    return reply
  }

  async run(calls: ToolCall[]): Promise<ToolOutcome[]> {
    return calls.map(({ id }) => {
      if (this.#entries[0]?.type === 'start') this.#take()
      const [next] = this.#entries
      const ran = next?.type === 'result' && next.call === id && this.conversation.started.includes(id)
      if (!ran) throw this.#depart(`runs the call ${id}`)
      this.#take()
      return { id, ok: next.ok }
    })
  }

  /** Given how the loop ended its step, says how that differs from the journal, if it does. */
  finish(done: boolean | Fault): string | undefined {
    // The host gave these to calls that the loop left open.
    while (this.#entries[0]?.type === 'result') this.#take()
    const [next] = this.#entries
    if (next && !(next.type === 'stepped' && next.done === done)) {
      this.#depart(done instanceof Fault ? `fails (${done.message})` : `ends the ${done ? 'task' : 'step'}`)
    }
    return this.#difference
  }

  #take(): void {
    this.conversation.apply(this.#entries.shift() as SessionEntry)
  }

  #depart(deed: string): Fault {
    const [next] = this.#entries
    if (this.#isWhole || (next && next.type !== 'result')) {
      const recorded = next?.type === 'stepped' ? `the end of the ${next.done ? 'task' : 'step'}` : `a ${next?.type}`
      this.#difference ??= `The loop ${deed}, where the journal has ${recorded}.`
    }
    return new Fault('cancelled', 'The journal has no answer to this.')
  }
}
