import type { Placement } from '../kernel/driver.ts'
import type { LimitsInput } from '../kernel/limits.ts'
import type { LOG_LEVELS } from '../sandbox/kinds/pdk/abi.ts'
import type { CallContext } from './call-context.ts'

export type LogLevel = (typeof LOG_LEVELS)[number] | 'silent'

export type PluginConfig = Record<string, string>

// biome-ignore lint/suspicious/noExplicitAny: each function states its own parameters, as it does for Extism
export type HostFunction = (context: CallContext, ...values: any[]) => unknown

export interface MemoryOptions {
  /** Pages of 64 KiB that the plugin may add to those it starts with. */
  maxPages?: number
  maxHttpResponseBytes?: number
  maxVarBytes?: number
}

/** What a manifest and the options can both say. The options win. */
export interface ManifestOptions {
  /** Folders of the host, by the paths at which the plugin sees them. `ro:` before a folder makes it read-only. */
  allowedPaths?: Record<string, string>
  /** `example.com`, `*.example.com` or `example.com:8080`. */
  allowedHosts?: string[]
  memory?: MemoryOptions
  config?: PluginConfig
  timeoutMs?: number | null
}

export interface ExtismPluginOptions extends ManifestOptions {
  useWasi?: boolean
  enableWasiOutput?: boolean
  runInWorker?: boolean
  logger?: Pick<Console, (typeof LOG_LEVELS)[number]>
  logLevel?: LogLevel
  /** By the module and the name of the import. */
  functions?: Record<string, Record<string, HostFunction>>
  allowHttpResponseHeaders?: boolean
  /** Fetches the plugin's file. */
  fetch?: typeof fetch
  /** Accepted, and not needed. */
  sharedArrayBufferSize?: number
  /** Accepted, and not used. */
  nodeWorkerArgs?: object
  /** Mortise's own, which win over `timeoutMs` and `memory`. */
  limits?: LimitsInput
  placement?: Placement
}

export type ManifestWasm = (
  | { data: Uint8Array }
  | { path: string }
  | { url: URL | string }
  | { response: Response }
) & {
  name?: string
  /** Its SHA-256. */
  hash?: string
}

export interface Manifest extends ManifestOptions {
  wasm: ManifestWasm[]
}

export type ManifestLike = Manifest | Response | ArrayBuffer | Uint8Array | string | URL
