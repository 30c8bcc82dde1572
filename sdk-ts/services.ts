// The host's services as a plugin sees them. Each method is one call to the capability of the same name.

export interface CallInfo {
  plugin: string
  caller: string
  traceId: string
  deadline: number | null
  /** What the embedder passed as `values`. */
  values: Record<string, unknown>
  configVersion: number
}

export type StoreOperation = { op: 'set' | 'check'; key: string; value: unknown } | { op: 'delete'; key: string }

/**
 * Private storage that outlasts the process. Needs the permission `kv`.
 *
 * @example
 * for await (const { key, value } of ctx.kv.entries<Note>({ prefix: 'note/' })) titles.push(value.title)
 */
export interface Store {
  get<Value = unknown>(key: string): Promise<Value | null>
  set(key: string, value: unknown): Promise<void>
  delete(key: string): Promise<void>
  /** One page, in the order of the keys. */
  list<Value = unknown>(page?: {
    prefix?: string
    after?: string
    limit?: number
  }): Promise<{ entries: { key: string; value: Value }[]; more: boolean }>
  /** Every page in turn. */
  entries<Value = unknown>(range?: { prefix?: string; after?: string }): AsyncIterable<{ key: string; value: Value }>
  /** Applies all of the operations if every `check` holds, and says whether it did. */
  batch(operations: StoreOperation[]): Promise<boolean>
}

export type FileType = 'file' | 'directory' | 'other'

/**
 * Files in mounts. A path starts with its mount's name.
 *
 * @example
 * const text = await ctx.fs.readText('workspace/README.md')
 */
export interface Files {
  mounts(): Promise<{ name: string; writable: boolean }[]>
  read(path: string, range?: { offset?: number; length?: number }): Promise<Uint8Array>
  readText(path: string, range?: { offset?: number; length?: number }): Promise<string>
  write(path: string, data: string | Uint8Array, options?: { offset?: number; append?: boolean }): Promise<void>
  list(path: string): Promise<{ name: string; type: FileType }[]>
  stat(path: string): Promise<{ type: FileType; size: number; modified: number }>
  mkdir(path: string): Promise<void>
  truncate(path: string, size: number): Promise<void>
  rename(from: string, to: string): Promise<void>
  remove(path: string, options?: { recursive?: boolean }): Promise<void>
}

export interface HttpRequest {
  url: string
  method?: string
  headers?: Record<string, string>
  body?: string | Uint8Array
}

export interface HttpResponse<Body> {
  status: number
  headers: Record<string, string>
  url: string
  body: Body
}

/** For a response that is read as it comes. The global `fetch` serves for the rest. */
export interface Http {
  /** Leaving a loop over the body early closes the connection. */
  stream(request: HttpRequest): Promise<HttpResponse<AsyncIterable<Uint8Array>>>
}

export interface Env {
  get(name: string): Promise<string | null>
  list(): Promise<Record<string, string>>
}

/**
 * Timers that outlast the call. Each arrives as the event `timer.NAME`.
 *
 * @example
 * await ctx.timer.start('sweep', 60_000)
 */
export interface Timers {
  start(name: string, ms: number, options?: { once?: boolean; payload?: unknown }): Promise<void>
  stop(name: string): Promise<void>
  sleep(ms: number): Promise<void>
}

/** Work that is finished in a later call. */
export interface Jobs {
  defer(options?: { ttl?: number }): Promise<{ id: string }>
  complete(id: string, outcome?: { value?: unknown; error?: unknown }): Promise<void>
  get(id: string): Promise<{ id: string; state: 'pending' | 'done' | 'failed'; value?: unknown; error?: unknown }>
}

/** Versioned sections that plugins share. */
export interface SharedContext {
  get<Value = unknown>(section: string): Promise<{ version: number; value: Value | null }>
  set(section: string, value: unknown, options?: { ifVersion?: number }): Promise<{ version: number }>
  history<Value = unknown>(section: string): Promise<{ version: number; writer: string; at: number; value: Value }[]>
}

export interface PluginStats {
  name: string
  version: string
  state: 'registered' | 'starting' | 'started' | 'stopping' | 'stopped' | 'failed' | 'unloaded'
  healthy: boolean
  calls: number
  faults: number
  crashes: number
}

export interface Admin {
  stats(): Promise<PluginStats[]>
  restart(plugin: string): Promise<void>
}
