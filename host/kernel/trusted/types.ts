import type { Awaitable } from '../../wire/awaitable.ts'
import type { Schema } from '../../wire/schema.ts'
import type { CallOptions } from '../calls/call.ts'
import type { InputOf, OutputOf } from '../calls/outcome.ts'
import type { Reply } from '../events/bus.ts'
import type { Event } from '../events/envelope.ts'
import type { HookedCall, HookReply } from '../events/hooks.ts'
import type { Effects, ManifestInput } from '../manifest.ts'
import type { Disposer } from '../scope.ts'

/**
 * Your own code as a plugin. It runs in the process, needs no grants, and has the lifecycle of any other.
 *
 * @example
 * await host.use({ name: 'crm', version: '1.0.0', start(ctx) {
 *   ctx.provide('crm.lookup', (input, { caller }) => find(caller, input), { effects: 'read' })
 * } })
 */
export interface TrustedPlugin<Config = unknown>
  extends Pick<ManifestInput, 'name' | 'version' | 'description' | 'depends' | 'emits' | 'limits' | 'config'> {
  init?(config: Config): Awaitable<void>
  restore?(state: never): Awaitable<void>
  start?(ctx: PluginContext<Config>): unknown
  /** Throw to reject the change. */
  configure?(config: Config): Awaitable<void>
  /** Throw if unhealthy. */
  health?(): unknown
  save?(): unknown
  stop?(): unknown
}

/** How a trusted plugin reaches others. Through a handler's context, what it does belongs to that call's trace. */
export interface Outlet {
  call<Id extends string>(id: Id, input?: InputOf<Id>, options?: CallOptions): Promise<OutputOf<Id>>
  emit(topic: string, payload?: unknown): void
  dispatch(topic: string, payload?: unknown): Promise<Reply[]>
}

export interface ProvideOptions {
  description?: string
  effects?: Effects
  input?: Schema
  output?: Schema
}

/** All that is registered here is undone when the plugin stops. */
export interface PluginContext<Config = unknown> extends Outlet {
  readonly name: string
  readonly config: Config
  provide<Input = unknown>(id: string, handler: Handler<Input>, options?: ProvideOptions): Disposer
  /** What the handler returns is its reply to `dispatch`. */
  on<Payload = unknown>(pattern: string, handler: (event: Event<Payload>) => unknown): Disposer
  hook(
    pattern: string,
    hooks: Partial<Record<'before' | 'after', (call: HookedCall) => Awaitable<HookReply>>>,
  ): Disposer
  defer(undo: Disposer): Disposer
}

export type Handler<Input = unknown> = (input: Input, context: CallContext) => unknown

export interface CallContext extends Outlet {
  /** The name of the plugin that called, or `host`. It cannot be forged. */
  readonly caller: string
  readonly values: Record<string, unknown>
  readonly traceId: string
  /** Aborts when the call is cancelled or out of time. */
  readonly signal: AbortSignal
  progress(value: unknown): void
}
