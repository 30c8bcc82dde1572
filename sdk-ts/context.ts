import type { OwnManifest } from './plugin.ts'
import type { Admin, CallInfo, Env, Files, Http, Jobs, SharedContext, Store, Timers } from './services.ts'

/** The types of capabilities, as `'id': { input; output }`. Each `manifest.d.ts` in the program adds its own. */
// biome-ignore lint/suspicious/noEmptyInterface: filled in by augmentation
export interface Capabilities {}

type TypeOf<Id, Side extends 'input' | 'output'> = Id extends keyof Capabilities
  ? Capabilities[Id][Side & keyof Capabilities[Id]]
  : unknown

export interface CallOptions {
  /** Gives up on the call. */
  signal?: AbortSignal
}

export type Reply = { listener: string } & (
  | { ok: true; value: unknown }
  | { ok: false; fault: { code: string; message: string; transient: boolean; details?: unknown } }
)

export type Log = Record<'debug' | 'info' | 'warn' | 'error', (message: string, fields?: object) => void>

/** A plugin's way to the world: the last argument of each handler. Whatever is refused or fails gives a `Fault`. */
export interface Context<Config = OwnManifest['config']> {
  /** The configuration, with its schema's defaults filled in. */
  readonly config: Config

  /**
   * Calls a capability that the manifest `uses`. Calls that are awaited together run in parallel.
   *
   * @example
   * const [paris, rome] = await Promise.all(['Paris', 'Rome'].map((city) => ctx.call('weather.current', { city })))
   */
  call<Id extends keyof Capabilities>(
    id: Id,
    input: TypeOf<Id, 'input'>,
    options?: CallOptions,
  ): Promise<TypeOf<Id, 'output'>>
  call<Output = unknown, Id extends string = string>(
    id: Id,
    input?: TypeOf<Id, 'input'>,
    options?: CallOptions,
  ): Promise<Output>

  /** Queues an event for its listeners. */
  emit(topic: string, payload?: unknown): void
  /** Runs an event's listeners in order, and gives their replies. */
  dispatch(topic: string, payload?: unknown): Promise<Reply[]>
  /** Tells the caller how the call is going. */
  progress(value: unknown): void
  /** Who is calling, until when, and with what values. */
  info(): CallInfo

  readonly log: Log
  readonly kv: Store
  readonly fs: Files
  readonly http: Http
  readonly env: Env
  readonly timer: Timers
  readonly job: Jobs
  readonly context: SharedContext
  readonly admin: Admin
}
