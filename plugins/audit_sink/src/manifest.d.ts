// Generated from the manifest by mortise build. Edit the manifest instead.
// biome-ignore-all format: generated

export type Config = {
  /** Older entries are dropped */
  keep: number
}

export type RecordInput = {
  event: string
  /** Any value */
  data?: unknown
}

export type RecordOutput = {
  id: number
}

export type QueryInput = QueryInputValue | null

export type QueryInputValue = {
  event?: string
  source?: string
  traceId?: string
  /** Milliseconds since 1970 */
  since?: number
  /** The last id of the page before, to get the next */
  before?: number
  /** 100 if left out */
  limit?: number
}

export type QueryOutput = QueryOutputItem[]

export type QueryOutputItem = {
  id: number
  /** Milliseconds since 1970 */
  at: number
  event: string
  /** Who emitted or recorded it */
  source: string
  traceId: string
  data: unknown
}

export type CountInput = unknown

export type CountOutput = number

export interface Provided {
  /** Adds one entry */
  'audit_sink.record': { input: RecordInput; output: RecordOutput }
  /** Lists the entries that match, newest first */
  'audit_sink.query': { input: QueryInput; output: QueryOutput }
  /** Says how many entries are kept */
  'audit_sink.count': { input: CountInput; output: CountOutput }
}

export interface Manifest {
  capabilities: Provided
  config: Config
}

declare module 'mortise' {
  interface Capabilities extends Provided {}
}

declare module 'mortise/sdk' {
  interface Capabilities extends Provided {}
  interface Manifests {
    audit_sink: Manifest
  }
}
