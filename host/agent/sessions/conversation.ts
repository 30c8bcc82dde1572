import { Fault } from '../../wire/fault.ts'
import { clip } from '../../wire/problem.ts'
import {
  addUsage,
  type ChatReply,
  type ChatRequest,
  type Message,
  noUsage,
  type ToolCall,
  type ToolDefinition,
} from '../chat.ts'
import type { Compaction, EntryOf, SessionEntry, Setup } from './entries.ts'

/** A longer result is cut to its start and end, where the subject and the error tend to be. In characters. */
const MAX_RESULT = 8192
const HEAD = 4096
const TAIL = 1024
/** A page of a trimmed result, with its footer, is not trimmed again. */
const PAGE = 8000
/** Less of a message than this is no matter for a summary. */
const MIN_CLIP = 100

/** On the high side for English, so that code and other languages do not overrun the window unnoticed. */
const CHARACTERS_PER_TOKEN = 3

function tokensIn(message: Message): number {
  let length = message.text.length + 12
  if (message.role === 'assistant') {
    length += message.reasoning?.length ?? 0
    for (const call of message.calls) length += call.name.length + call.arguments.length + 24
  }
  return Math.ceil(length / CHARACTERS_PER_TOKEN)
}

function clipped(message: Message, length: number): Message {
  const text = clip(message.text, length)
  if (message.role !== 'assistant') return { ...message, text }
  const calls = message.calls.map((call) => ({ ...call, arguments: clip(call.arguments, length) }))
  return { ...message, text, calls, ...(message.reasoning && { reasoning: clip(message.reasoning, length) }) }
}

/**
 * The state of a session, which is a function of its entries and of nothing else. Messages are only appended, but
 * for a compaction, so one request begins with the bytes of the last and the provider's cache hits.
 */
export class Conversation {
  setup: Setup | undefined
  messages: Message[] = []
  step = 0
  /** An estimate of the next request's size. */
  tokens = 0
  readonly usage = noUsage()
  /** How the last reply ended. */
  finish: ChatReply['finish'] | undefined
  /** The calls of the last reply that have no result. */
  open: ToolCall[] = []
  /** The ids of those that have been started. */
  started: string[] = []
  /** How the last task ended, unless it is still under way or was cut off by a crash. */
  end: EntryOf<'end'> | undefined
  #tools: ToolDefinition[] = []
  #setupTokens = 0
  readonly #trimmed: string[] = []

  apply(entry: SessionEntry): void {
    switch (entry.type) {
      case 'setup':
        this.#setUp(entry)
        break
      case 'user':
      case 'note':
        this.#add({ role: 'user', text: entry.text })
        this.end = undefined
        break
      case 'step':
        this.step = entry.step
        this.end = undefined
        break
      case 'reply': {
        const { text, reasoning, calls, usage } = entry
        this.#add(
          reasoning === undefined ? { role: 'assistant', text, calls } : { role: 'assistant', text, reasoning, calls },
        )
        if (usage.input) this.tokens = usage.input + usage.output
        addUsage(this.usage, usage)
        this.finish = entry.finish
        this.open = calls
        this.started = []
        break
      }
      case 'start':
        this.started.push(...entry.calls)
        break
      case 'result':
        this.open = this.open.filter(({ id }) => id !== entry.call)
        this.#add({ role: 'tool', text: this.#trim(entry.text), call: entry.call })
        break
      case 'compaction':
        this.messages = this.messages.slice(entry.dropped)
        this.messages.unshift({ role: 'user', text: `A summary of the conversation so far:\n\n${entry.text}` })
        this.tokens = this.messages.reduce((sum, message) => sum + tokensIn(message), this.#setupTokens)
        addUsage(this.usage, entry.usage)
        break
      case 'end':
        this.end = entry
    }
  }

  /** What the model is sent now, or what it is sent in order to summarise the first messages. */
  request(compaction?: Compaction): ChatRequest {
    const { dropped, clip: length } = compaction ?? {}
    const whole = this.messages.slice(0, dropped)
    const messages = length ? whole.map((message) => clipped(message, length)) : whole
    if (compaction) messages.push({ role: 'user', text: compaction.instructions })
    return { system: this.setup?.system ?? '', messages, tools: this.#tools, settings: this.setup?.settings ?? {} }
  }

  /** How many messages to summarise so that about `keep` tokens stay. The last stays, and no call loses its result. */
  cut(keep: number): number {
    let cut = 0
    for (let index = this.messages.length - 1, kept = 0; index >= 0; index--) {
      kept += tokensIn(this.messages[index])
      if (kept > keep && cut) break
      if (this.messages[index].role !== 'tool') cut = index
    }
    // One short message is no shorter as a summary, and may be the last summary.
    return cut === 1 && tokensIn(this.messages[0]) <= keep ? 0 : cut
  }

  /** The same with its longest messages halved, for a model that found it too long. Undefined if none is long. */
  shortened(compaction: Compaction): Compaction | undefined {
    const most = this.messages.slice(0, compaction.dropped).reduce((most, one) => Math.max(most, tokensIn(one)), 0)
    const length = Math.floor((compaction.clip ?? most * CHARACTERS_PER_TOKEN) / 2)
    return length < MIN_CLIP ? undefined : { ...compaction, clip: length }
  }

  /** A page of a result that was trimmed. */
  page(result: number, offset: number): string {
    const whole = this.#trimmed[result - 1]
    if (whole === undefined) throw new Fault('not-found', `No result was trimmed under the number ${result}.`)
    const end = offset + PAGE
    const footer = end < whole.length ? `\n[The next offset is ${end}, of ${whole.length}.]` : ''
    return whole.slice(offset, end).toWellFormed() + footer
  }

  #setUp(setup: Setup): void {
    this.setup = setup
    this.#tools = setup.tools.map(({ name, description, parameters }) => ({ name, description, parameters }))
    this.tokens -= this.#setupTokens
    this.#setupTokens = Math.ceil((setup.system.length + JSON.stringify(this.#tools).length) / CHARACTERS_PER_TOKEN)
    this.tokens = Math.max(0, this.tokens) + this.#setupTokens
  }

  #add(message: Message): void {
    this.messages.push(message)
    this.tokens += tokensIn(message)
  }

  #trim(text: string): string {
    if (text.length <= MAX_RESULT) return text
    const input = JSON.stringify({ result: this.#trimmed.push(text), offset: HEAD })
    const gap = `[${text.length - HEAD - TAIL} characters are left out. To read them, call session_result with ${input}]`
    return `${text.slice(0, HEAD)}\n${gap}\n${text.slice(-TAIL)}`.toWellFormed()
  }
}
