import type { LogKind } from '../../journal/log.ts'
import type { Effects } from '../../kernel/manifest.ts'
import type { Mode } from '../../project/agent.ts'
import type { FaultData } from '../../wire/fault.ts'
import type { ChatReply, TokenUsage, ToolDefinition } from '../chat.ts'

export interface SessionHeader {
  id: string
  /** Times are in milliseconds since 1970. */
  created: number
  workspace: string
  forkOf?: { id: string; step: number }
}

export interface Tool extends ToolDefinition {
  capability: string
  effects: Effects
  /** Its input is not an object, so the model gives it as `input`. */
  wrapped?: true
}

/** A plugin that a replay runs again. A bundled one has no path, and neither has a trusted one. */
export interface Provider {
  name: string
  path?: string
  bundled?: true
  config?: unknown
}

/** All that shapes a request, but for the messages. It is written again only when it changes. */
export interface Setup {
  system: string
  tools: Tool[]
  settings: Record<string, unknown>
  window: number
  mode: Mode
  model: string
  loop: Provider
  session?: Provider
}

export type ActionKind = 'tool' | 'write' | 'fetch' | 'shell' | 'unsandboxed' | 'restart'

export interface Decision {
  /** The tool call in whose course it was made, if any. */
  call?: string
  kind: ActionKind
  plugin: string
  target: string
  allowed: boolean
  by: 'mode' | 'person' | 'policy'
  reason?: string
}

/** A request for a summary of the first messages. */
export interface Compaction {
  dropped: number
  instructions: string
  /** The characters that each was cut to, if they did not fit the window whole. */
  clip?: number
}

export type EndReason = 'done' | 'cancelled' | 'max-steps' | 'max-tokens' | 'repeating' | 'error'

/** One line of a session's journal. Only the host writes them, and `note` is the only one that the loop words. */
export type SessionEntry =
  | ({ type: 'setup' } & Setup)
  | { type: 'user'; text: string; at: number }
  | { type: 'step'; step: number; at: number }
  | { type: 'note'; text: string }
  | ({ type: 'reply' } & ChatReply)
  | { type: 'failure'; fault: FaultData }
  | ({ type: 'compaction'; text: string; usage: TokenUsage } & Compaction)
  | { type: 'start'; calls: string[] }
  | ({ type: 'decision' } & Decision)
  | { type: 'change'; call?: string; plugin: string; path: string }
  | { type: 'result'; call: string; ok: boolean; text: string; ms: number }
  | { type: 'stepped'; done: boolean }
  | { type: 'end'; reason: EndReason; message?: string; at: number }

export type EntryOf<Type> = Extract<SessionEntry, { type: Type }>

const isText = (value: unknown): boolean => typeof value === 'string'
const isNumber = (value: unknown): boolean => typeof value === 'number'
const isUsage = (usage: TokenUsage): boolean =>
  isNumber(usage?.input) && isNumber(usage.output) && isNumber(usage.cached)
const all = <T>(items: T[], holds: (item: T) => boolean): boolean => Array.isArray(items) && items.every(holds)

/** Written out, since it runs for each entry of each session that is opened. Undefined for an unknown type. */
function isWhole(entry: SessionEntry): boolean | undefined {
  switch (entry.type) {
    case 'setup':
      return isText(entry.system) && all(entry.tools, (tool) => isText(tool?.name)) && isText(entry.loop?.name)
    case 'user':
    case 'note':
      return isText(entry.text)
    case 'step':
      return isNumber(entry.step)
    case 'reply':
      return (
        isText(entry.text) &&
        isUsage(entry.usage) &&
        all(entry.calls, (call) => isText(call?.id) && call.id !== '' && isText(call.name) && isText(call.arguments))
      )
    case 'failure':
      return isText(entry.fault?.message)
    case 'compaction':
      return isText(entry.text) && isText(entry.instructions) && isNumber(entry.dropped) && isUsage(entry.usage)
    case 'start':
      return all(entry.calls, isText)
    case 'decision':
      return isText(entry.target)
    case 'change':
      return isText(entry.path)
    case 'result':
      return isText(entry.call) && isText(entry.text) && isNumber(entry.ms)
    case 'stepped':
      return typeof entry.done === 'boolean'
    case 'end':
      return isText(entry.reason)
  }
}

/** The version also covers how a conversation is rebuilt from entries, trimming included. */
export const SESSION: LogKind<SessionEntry> = {
  name: 'session',
  version: 1,
  problemWith(entry): string | undefined {
    const whole = isWhole(entry)
    if (whole) return undefined
    return whole === undefined ? 'a session has no entry of that type' : `this ${entry.type} lacks a field`
  },
}
