// What passes through `model.chat`, in a form that belongs to no one API.

export interface ToolCall {
  id: string
  name: string
  /** JSON as the model wrote it, which may be malformed. */
  arguments: string
}

export type Message =
  | { role: 'user'; text: string }
  | { role: 'assistant'; text: string; reasoning?: string; calls: ToolCall[] }
  | { role: 'tool'; text: string; call: string }

export interface ToolDefinition {
  name: string
  description: string
  parameters: Record<string, unknown>
}

export interface ChatRequest {
  system: string
  messages: Message[]
  tools: ToolDefinition[]
  /** `model`, and whatever else the operator set. */
  settings: Record<string, unknown>
}

/** Tokens. Those that were `cached` are part of `input`. */
export interface TokenUsage {
  input: number
  output: number
  cached: number
}

export interface ChatReply {
  text: string
  reasoning?: string
  calls: ToolCall[]
  finish: 'stop' | 'tools' | 'length' | 'filtered'
  usage: TokenUsage
}

/** What a model reports through `call.progress`. After `retry`, which gives the reason, the reply starts again. */
export interface ChatProgress {
  text?: string
  reasoning?: string
  retry?: string
}

export const noUsage = (): TokenUsage => ({ input: 0, output: 0, cached: 0 })

export function addUsage(total: TokenUsage, { input, output, cached }: TokenUsage): void {
  total.input += input
  total.output += output
  total.cached += cached
}
