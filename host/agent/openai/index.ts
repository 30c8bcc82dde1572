import type { CallContext, TrustedPlugin } from '../../kernel/trusted/types.ts'
import { VERSION } from '../../kernel/version.ts'
import type { ChatSettings } from '../../project/agent.ts'
import { Fault } from '../../wire/fault.ts'
import type { ChatReply, ChatRequest } from '../chat.ts'
import { CONTRACTS } from '../contracts.ts'
import type { Client } from './client.ts'
import { bodyOf } from './request.ts'

export const OPENAI = 'openai'
export const DEFAULT_MODEL = 'deepseek-flash'
const DEEPSEEK = 'https://api.deepseek.com'

/** A local server may be silent for as long as it reads a long prompt. Node's own limit is five minutes. */
const STALL_MS = 240_000

export interface ChatOptions extends ChatSettings {
  /** The key itself, in place of a variable. */
  key?: string
  /** How long the server may send nothing, in milliseconds. */
  stall?: number
}

/** `model.chat` for any OpenAI-compatible API. DeepSeek's key is sent to no other, unless the operator names it. */
export function openaiPlugin({ baseUrl = DEEPSEEK, model, stall = STALL_MS, ...options }: ChatOptions): TrustedPlugin {
  const isDeepSeek = new URL(baseUrl).origin === DEEPSEEK
  const keyVariable = options.keyVariable ?? (isDeepSeek ? 'DEEPSEEK_API_KEY' : 'MORTISE_API_KEY')
  const key = (options.key ?? process.env[keyVariable])?.trim()
  if (!key && (isDeepSeek || options.keyVariable)) {
    const other = 'For another OpenAI-compatible API, or a local server, give --base-url and --model.'
    throw new Fault('invalid-input', `The agent needs a key. Set the variable ${keyVariable}.\n${other}`)
  }
  if (key && /[^!-~]/.test(key)) throw new Fault('invalid-input', `${keyVariable} holds a character that no key has.`)

  let client: Promise<Client> | undefined
  const chat = async (request: ChatRequest, { signal, progress }: CallContext): Promise<ChatReply> => {
    client ??= import('./client.ts').then(({ Client }) => new Client({ baseUrl, key, keyVariable, stall }))
    const body = bodyOf(request, isDeepSeek || /deepseek/i.test(model ?? DEFAULT_MODEL))
    return (await client).chat(body, signal, progress)
  }
  return {
    name: OPENAI,
    version: VERSION,
    description: 'A model behind an OpenAI-compatible API',
    limits: { timeout: 'none' },
    start: (ctx) => ctx.provide('model.chat', chat, CONTRACTS['model.chat']),
  }
}
