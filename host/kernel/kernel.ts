import { type Awaitable, attempt } from '../wire/awaitable.ts'
import { Fault } from '../wire/fault.ts'
import { printable } from '../wire/printable.ts'
import type { Check, Schema } from '../wire/schema.ts'
import { Call, type CallKind, type CallOptions } from './calls/call.ts'
import type { Usage } from './calls/outcome.ts'
import { Parcel } from './calls/parcel.ts'
import { Path } from './calls/path.ts'
import { Registry } from './calls/registry.ts'
import { Context } from './context.ts'
import type { LoadOptions, Package } from './driver.ts'
import { Bus } from './events/bus.ts'
import { Hooks } from './events/hooks.ts'
import { LAST_EVENTS_MS } from './events/listener.ts'
import { DEFAULT_LIMITS, type Limits, type LimitsInput, parseLimit, parseLimits } from './limits.ts'
import type { Peers } from './peers.ts'
import { Directory } from './plugins/directory.ts'
import { MemoryBudget } from './plugins/memory.ts'
import type { Release } from './plugins/release.ts'
import { parseSupervision, type Supervision, type SupervisionInput } from './plugins/supervisor.ts'
import type { Disposer } from './scope.ts'
import { atMost, type Clock, inBackground, pause, realClock } from './time.ts'

const ignore = (): void => {}

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'fatal'] as const

export interface LogEntry {
  plugin: string
  level: (typeof LOG_LEVELS)[number]
  /** With its control characters made harmless. */
  message: string
  fields?: Record<string, unknown>
}

/** One entry into a guest. The fuel is its own, without that of the plugins that it called, so entries add up. */
export interface UsageEntry extends Usage {
  plugin: string
  kind: CallKind
  /** The id, the topic or the phase. */
  capability: string
}

export interface KernelOptions {
  /** The defaults for every plugin. */
  limits?: LimitsInput
  /** The budget for the memory of all plugins together. */
  memory?: number | string
  supervision?: SupervisionInput
  clock?: Clock
  /** Gets what plugins log, and the host's warnings about them. */
  onLog?(entry: LogEntry): void
}

/** What the kernel needs from the runtime around it. */
export interface Loader<Source = never> {
  open(source: Source, options: LoadOptions): Promise<Package>
  compile(schema: Schema, options?: { defaults: boolean }): Awaitable<Check>
}

/** The parts of one host, and the points at which services, journals and servers join them. */
export class Kernel {
  readonly plugins = new Directory(this)
  readonly registry = new Registry(this.plugins)
  readonly hooks = new Hooks()
  readonly path = new Path(this.registry, this.hooks)
  readonly bus = new Bus(this)
  readonly context = new Context(this)
  readonly memory: MemoryBudget
  readonly limits: Limits
  readonly supervision: Supervision
  readonly clock: Clock
  readonly loader: Loader
  readonly usageListeners = new Set<(entry: UsageEntry, call: Call) => void>()
  /** Awaited before a release starts: a service loads here what it must later have at once. */
  readonly beforeStart: ((release: Release) => Awaitable<void>)[] = []
  /** Each erases what a service has stored under a plugin's name. */
  readonly onPurge: ((name: string) => Awaitable<void>)[] = []
  /** Awaited once every plugin has stopped, the latest first. */
  readonly onClose: (() => Awaitable<void>)[] = []
  peers: Peers | undefined
  readonly #onLog: KernelOptions['onLog']
  #closing: Promise<void> | undefined
  #stopHealthChecks: Disposer | undefined

  constructor(loader: Loader, options: KernelOptions) {
    this.loader = loader
    this.limits = { ...DEFAULT_LIMITS, ...parseLimits(options.limits) }
    this.memory = new MemoryBudget(parseLimit('memory', options.memory ?? Infinity))
    this.supervision = parseSupervision(options.supervision)
    this.clock = options.clock ?? realClock
    this.#onLog = options.onLog
    this.#scheduleHealthChecks()
  }

  get closed(): boolean {
    return this.#closing !== undefined
  }

  /** A call from a trusted plugin, or from the host's own parts. `parent` waits for it. */
  callFrom(from: Release | undefined, id: string, input: unknown, options?: CallOptions, parent?: Call): Call {
    const call = new Call('call', id, new Parcel(input ?? null), parent, options)
    call.from = from
    if (parent) parent.awaiting = [call]
    return call
  }

  /** The embedder's callbacks run in the middle of a plugin's work, which neither their errors nor their rejections break. */
  log(entry: LogEntry): void {
    attempt(() => this.#onLog?.(entry), ignore, ignore)
  }

  warn(plugin: string, message: string): void {
    this.log({ plugin, level: 'warn', message: printable(message.slice(0, 4000), { multiline: true }) })
  }

  reportUsage(entry: UsageEntry, call: Call): void {
    for (const listener of this.usageListeners) {
      attempt(
        () => listener(entry, call),
        ignore,
        (error) => this.warn('host', `An onUsage listener failed: ${Fault.from(error).message}`),
      )
    }
  }

  close(): Promise<void> {
    this.#closing ??= this.#close()
    return this.#closing
  }

  async #close(): Promise<void> {
    this.#stopHealthChecks?.()
    if (this.peers) await this.peers.leave()
    await atMost(LAST_EVENTS_MS, this.bus.settled())
    for (const plugin of [...this.plugins].reverse()) await this.plugins.unload(plugin)
    for (const release of this.onClose.splice(0).reverse()) await release()
  }

  #scheduleHealthChecks(): void {
    if (this.closed || this.supervision.health === Infinity) return
    this.#stopHealthChecks = inBackground(this.supervision.health, async () => {
      for (const plugin of this.plugins) await Promise.all([plugin.lifecycle.checkHealth(), pause()])
      this.#scheduleHealthChecks()
    })
  }
}
