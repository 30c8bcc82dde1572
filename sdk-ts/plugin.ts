import type { Context } from './context.ts'

type Awaitable<T> = T | PromiseLike<T>

/** The types of each manifest in the program, by its plugin's name. `mortise build` adds one in `src/manifest.d.ts`. */
// biome-ignore lint/suspicious/noEmptyInterface: filled in by augmentation
export interface Manifests {}

interface ManifestTypes {
  capabilities: object
  config: unknown
}

interface Untyped {
  capabilities: Record<string, { input: unknown; output: unknown }>
  config: Record<string, unknown>
}

export type OwnManifest = [keyof Manifests] extends [never] ? Untyped : Manifests[keyof Manifests]

/** Where no schema gives a type, the author may state one. A method's parameters allow that, and a function's do not. */
type Unchecked<Input, Output, Config> = { run(input: Input, ctx: Context<Config>): Awaitable<Output> }['run']

type Handler<Types, Config> = Types extends { input: infer Input; output: infer Output }
  ? unknown extends Input
    ? Unchecked<Input, Returned<Output>, Config>
    : (input: Input, ctx: Context<Config>) => Awaitable<Returned<Output>>
  : never

/** Returning nothing is returning null. */
// biome-ignore lint/suspicious/noConfusingVoidType: only void admits a function with no return statement
type Returned<Output> = null extends Output ? Output | void : Output

export interface Event<Payload = unknown> {
  id: string
  topic: string
  payload: Payload
  /** The plugin that emitted it. The host sets this, so it can be believed. */
  source: string
  traceId: string
  parentId: string | null
}

export interface HookedCall {
  capability: string
  caller: string
  input: unknown
}

/** Each sees the calls that the manifest's `hooks` name. Returning nothing changes nothing, and throwing is a veto. */
export interface Hooks<Config = OwnManifest['config']> {
  before?(call: HookedCall, ctx: Context<Config>): Awaitable<Returned<{ input: unknown } | { veto: string } | null>>
  after?(
    call: HookedCall & { output: unknown },
    ctx: Context<Config>,
  ): Awaitable<Returned<{ output: unknown } | { veto: string } | null>>
}

export interface Plugin<Manifest extends ManifestTypes = OwnManifest, Config = Manifest['config']> {
  /** A handler for each capability in the manifest, by its id. */
  capabilities?: { [Id in keyof Manifest['capabilities']]: Handler<Manifest['capabilities'][Id], Config> }
  /**
   * Listeners, by topic or pattern. An event goes to its exact topic, or else to the first pattern that matches.
   * What a listener returns is its reply to a `dispatch`.
   */
  events?: Record<string, Unchecked<Event, unknown, Config>>
  hooks?: Hooks<Config>
  /** The first to run in a new instance, with `ctx.config` set. */
  init?(ctx: Context<Config>): unknown
  /** Takes over what the previous instance's `save` returned. Runs before `start`. */
  restore?(state: unknown, ctx: Context<Config>): unknown
  start?(ctx: Context<Config>): unknown
  /** Sees a new configuration while `ctx.config` is still the old one. Throwing rejects it. */
  configure?(config: Config, ctx: Context<Config>): unknown
  /** Throwing says that the plugin is unhealthy. */
  health?(ctx: Context<Config>): unknown
  /** The state to hand to the next instance, at a swap. */
  save?(ctx: Context<Config>): unknown
  stop?(ctx: Context<Config>): unknown
}

/**
 * A plugin: the default export of its `src/index.ts`. The handlers' types come from the manifest's schemas.
 *
 * @example
 * export default definePlugin({
 *   capabilities: { 'counter.next': async (_, ctx) => ((await ctx.kv.get<number>('count')) ?? 0) + 1 },
 *   events: { 'task.*': ({ topic }, ctx) => ctx.log.info(`Heard ${topic}`) },
 * })
 */
export function definePlugin<Manifest extends ManifestTypes = OwnManifest>(
  plugin: NoInfer<Plugin<Manifest>>,
): Plugin<Manifest> {
  return plugin
}
