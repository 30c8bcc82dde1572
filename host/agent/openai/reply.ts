import { type ChatProgress, type ChatReply, noUsage, type ToolCall } from '../chat.ts'

/** What OpenAI, DeepSeek and llama.cpp put in a chunk of a stream. Any field may be null. */
export interface Chunk {
  choices?: { delta?: Delta; finish_reason?: string }[]
  usage?: {
    prompt_tokens?: number
    completion_tokens?: number
    prompt_cache_hit_tokens?: number
    prompt_tokens_details?: { cached_tokens?: number }
  }
}

interface Delta {
  content?: string
  reasoning_content?: string
  tool_calls?: { index?: number; id?: string; function?: { name?: string; arguments?: string } }[]
}

const FINISHES = new Map<string | undefined, ChatReply['finish']>([
  ['length', 'length'],
  ['content_filter', 'filtered'],
])

/** A reply that is put together from its chunks. */
export class Draft {
  finishReason: string | undefined
  hasUsage = false
  readonly #reply: ChatReply = { text: '', calls: [], finish: 'stop', usage: noUsage() }
  readonly #calls = new Map<unknown, ToolCall>()
  readonly #report: (progress: ChatProgress) => void

  constructor(report: (progress: ChatProgress) => void) {
    this.#report = report
  }

  get reply(): ChatReply {
    const calls = [...this.#calls.values()]
    return { ...this.#reply, calls, finish: FINISHES.get(this.finishReason) ?? (calls.length ? 'tools' : 'stop') }
  }

  add({ choices, usage }: Chunk): void {
    const reply = this.#reply
    if (usage) {
      const cached = usage.prompt_cache_hit_tokens ?? usage.prompt_tokens_details?.cached_tokens ?? 0
      reply.usage = { input: usage.prompt_tokens ?? 0, output: usage.completion_tokens ?? 0, cached }
      this.hasUsage = true
    }
    const choice = choices?.[0]
    this.finishReason = choice?.finish_reason || this.finishReason
    const { content: text, reasoning_content: reasoning, tool_calls: fragments } = choice?.delta ?? {}
    if (typeof reasoning === 'string') reply.reasoning = (reply.reasoning ?? '') + reasoning
    if (reasoning) this.#report({ reasoning })
    if (text) {
      reply.text += text
      this.#report({ text })
    }
    for (const { index, id, function: part } of fragments ?? []) {
      const call = this.#calls.get(index ?? id) ?? { id: '', name: '', arguments: '' }
      call.id ||= id ?? ''
      call.name ||= part?.name ?? ''
      call.arguments += part?.arguments ?? ''
      this.#calls.set(index ?? id, call)
    }
  }
}
