import { Fault } from '../wire/fault.ts'
import type { ChatReply, ChatRequest, Message, ToolCall } from './chat.ts'
import type { Conversation } from './sessions/conversation.ts'
import type { Compaction, SessionEntry } from './sessions/entries.ts'

/** The limit on steps would mean nothing if a loop could do any amount of work in one. */
const MAX_REQUESTS = 32

export type ToolOutcome = { id: string; ok: boolean }

/** What a step acts on: the model and the tools, or a journal that remembers them. */
export interface World {
  readonly conversation: Conversation
  write(entry: SessionEntry): void
  chat(request: ChatRequest, step: Step): Promise<ChatReply>
  /** Writes a result for each. */
  run(calls: ToolCall[], step: Step): Promise<ToolOutcome[]>
}

/** One step, as the loop has it through `session.*`. The loop chooses what happens next, and never what happened. */
export class Step {
  readonly session: string
  readonly number: number
  readonly conversation: Conversation
  readonly #world: World
  readonly #over = new AbortController()
  #requests = 0
  #busy: Promise<unknown> | undefined

  constructor(session: string, world: World) {
    this.session = session
    this.conversation = world.conversation
    this.number = world.conversation.step
    this.#world = world
  }

  get signal(): AbortSignal {
    return this.#over.signal
  }

  /** The input of `agent.step`. */
  get input(): object {
    const { messages, tokens, setup, finish } = this.conversation
    const last = messages.at(-1)?.role
    const input = { session: this.session, step: this.number, last, tokens, window: setup?.window }
    return last === 'assistant' ? { ...input, finish } : input
  }

  /** Cancels what the loop has left running, and resolves once that has been written down. */
  async end(): Promise<void> {
    this.#over.abort(OVER)
    await this.#busy?.catch(() => {})
  }

  ask(): Promise<object> {
    return this.#alone('ask', async () => {
      const reply = await this.#chat(this.conversation.request())
      this.#world.write({ type: 'reply', ...reply })
      return { text: reply.text, finish: reply.finish, calls: reply.calls.map(({ id, name }) => ({ id, name })) }
    })
  }

  run(input: { calls?: string[] } | null): Promise<ToolOutcome[]> {
    const isWanted = ({ id }: ToolCall): boolean => input?.calls?.includes(id) ?? true
    return this.#alone('run', () => this.#world.run(this.conversation.open.filter(isWanted), this))
  }

  say({ text }: { text: string }): Promise<void> {
    return this.#alone('say', async () => this.#world.write({ type: 'note', text }))
  }

  compact({ keep, instructions }: { keep: number; instructions: string }): Promise<{ dropped: number }> {
    return this.#alone('compact', async () => {
      const dropped = this.conversation.cut(keep)
      if (dropped) await this.#summarise({ dropped, instructions })
      return { dropped }
    })
  }

  read({ from, to }: { from: number; to?: number }): Message[] {
    return this.conversation.messages.slice(from, to)
  }

  /** What is too long even to summarise is cut short, or it would fail every later request of the session. */
  async #summarise(compaction: Compaction): Promise<void> {
    const reply = await this.#chat(this.conversation.request(compaction)).catch(Fault.from)
    if (reply instanceof Fault) {
      const isFull = (reply.details as { code?: string } | undefined)?.code === 'window-full'
      const shorter = isFull && this.conversation.shortened(compaction)
      if (!shorter) throw reply
      return this.#summarise(shorter)
    }
    const { text, usage } = reply
    if (!text.trim()) throw this.#failed(new Fault('failed', 'The model wrote no summary, so nothing was compacted.'))
    this.#world.write({ type: 'compaction', ...compaction, text, usage })
  }

  #chat(request: ChatRequest): Promise<ChatReply> {
    return this.#world.chat(request, this).catch((error) => Promise.reject(this.#failed(Fault.from(error))))
  }

  /** The loop may go on after a failure, so a replay has to be able to give it the same one. */
  #failed(fault: Fault): Fault {
    const { traceId: _, ...data } = fault.toJSON()
    if (fault.code !== 'cancelled') this.#world.write({ type: 'failure', fault: data })
    return fault
  }

  async #alone<T>(name: string, work: () => Promise<T>): Promise<T> {
    this.signal.throwIfAborted()
    const refusal = (reason: string): Fault => new Fault('invalid-input', `session.${name} is refused: ${reason}.`)
    if (this.#busy) throw refusal('the last request has not ended. Await each in turn')
    if (++this.#requests > MAX_REQUESTS) throw refusal(`a step may make ${MAX_REQUESTS} requests. Return from it`)
    if (name !== 'run' && this.conversation.open.length) throw refusal('tool calls are open. Call session.run first')
    const result = work()
    this.#busy = result
    try {
      return await result
    } finally {
      this.#busy = undefined
    }
  }
}

const OVER = new Fault('cancelled', 'The step is over.')
