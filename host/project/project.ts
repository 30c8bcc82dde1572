import type { ClusterSettings } from '../cluster/types.ts'
import type { RecordOptions } from '../journal/record/options.ts'
import type { Placement } from '../kernel/driver.ts'
import type { Limits } from '../kernel/limits.ts'
import type { AgentSettings } from './agent.ts'

export const PROJECT_FILE = 'mortise.yaml'
export const LOCK_FILE = 'mortise.lock'

/** The operator writes this file, so the limit only has to catch a wrong file. Tens of thousands of plugins fit. */
export const MAX_PROJECT_SIZE = 8 * 2 ** 20

/** One item under `plugins:`: a plugin, or a folder of them. */
export interface PluginEntry {
  name?: string
  path: string
  /** Where `mortise add` took it from. */
  source?: string
  /** The SHA-256 that the lock file pins it to. */
  hash?: string
  grant?: string[]
  limits?: Partial<Limits>
  config?: Record<string, unknown>
  placement?: Placement
  mounts?: Record<string, string>
  env?: Record<string, string>
  durable?: boolean
  local?: boolean
  /** The `file:line` that lists it. */
  origin?: string
}

/** One item under `mcp:`: a server that is started by a command, or reached at a URL. */
export interface McpEntry {
  name: string
  command?: string
  args?: string[]
  cwd?: string
  env?: Record<string, string>
  url?: string
  headers?: Record<string, string>
  limits?: Partial<Limits>
}

/** The top-level fields of `mortise.yaml`. They are cached on disk, so each is plain data. */
export interface Settings {
  version?: 1
  plugins?: PluginEntry[]
  mcp?: McpEntry[]
  mounts?: Record<string, string>
  limits?: Partial<Limits>
  agent?: AgentSettings
  record?: boolean | RecordOptions
  cluster?: ClusterSettings
}

/** A `mortise.yaml` that has been read. Every path in it is absolute. */
export interface Project extends Settings {
  file: string
  plugins: PluginEntry[]
}
