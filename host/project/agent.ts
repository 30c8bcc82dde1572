export const MODES = ['read-only', 'workspace-write', 'full'] as const
export const BUNDLED_TOOLS = ['files', 'run_js', 'memory', 'web', 'shell'] as const

/** What tools may do without a person being asked. */
export type Mode = (typeof MODES)[number]

/** Which model is asked, and how. */
export interface ChatSettings {
  model?: string
  /** Of an OpenAI-compatible API. */
  baseUrl?: string
  /** The environment variable that holds its key. */
  keyVariable?: string
  /** The model's window, in tokens. */
  window?: number
  /** Further fields of each request, such as `temperature`. */
  settings?: Record<string, unknown>
}

/** The `agent:` field of `mortise.yaml`. */
export interface AgentSettings {
  /** The plugin that provides `agent.step`. */
  loop?: string
  /** The plugin that provides `model.chat`. */
  model?: string
  /** The plugin that provides `memory.*`. */
  memory?: string
  /** The plugin that provides `policy.check`. */
  policy?: string
  /** A plugin that answers the loop's calls to `session.*`, in front of the host. */
  session?: string
  /** Capabilities that the model may call, as ids or patterns, beside the bundled ones. */
  tools?: string[]
  /** Which of the bundled tools there are. */
  bundled?: (typeof BUNDLED_TOOLS)[number][]
  /** The hosts that `web.fetch` may reach, as `net:` grants. */
  grant?: string[]
  mode?: Mode
  /** The system prompt. */
  system?: string
  chat?: ChatSettings
  /** For one task. */
  maxSteps?: number
  maxTokens?: number
}
