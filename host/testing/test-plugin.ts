import type { CallOptions, Event, Host, InputOf, LogEntry, Outcome, OutputOf, Plugin } from '../index.ts'
import { Fault } from '../wire/fault.ts'
import { parseDuration } from '../wire/units.ts'
import type { FakeClock } from './clock.ts'

export interface MadeCall {
  capability: string
  input: unknown
}

export interface Seen {
  events: Event[]
  logs: LogEntry[]
  calls: MadeCall[]
}

interface Parts {
  host: Host
  plugin: Plugin
  clock: FakeClock | undefined
  folder: string
  seen: Seen
  close(): Promise<void>
}

/** A plugin under test. Each method resolves only when the events that it caused have been delivered. */
export class TestPlugin {
  /** For all else that an embedder can do. */
  readonly host: Host
  /** For `configure`, `swap`, `health` and the rest. */
  readonly handle: Plugin
  /** Holds a folder for each mount. */
  readonly folder: string
  /** What the plugin has emitted, oldest first. */
  readonly events: Event[]
  /** What has been logged, by plugins and about them. */
  readonly logs: LogEntry[]
  /** What the plugin has called or tried to call, services included. */
  readonly calls: MadeCall[]
  /** Stops the host, and removes all that was stored. */
  readonly close: () => Promise<void>
  readonly #clock: FakeClock | undefined

  constructor({ host, plugin, clock, folder, seen, close }: Parts) {
    this.host = host
    this.handle = plugin
    this.folder = folder
    this.events = seen.events
    this.logs = seen.logs
    this.calls = seen.calls
    this.close = close
    this.#clock = clock
  }

  call<Id extends string>(id: Id, input?: InputOf<Id>, options?: CallOptions): Promise<OutputOf<Id>> {
    return this.handle.call(id, input, options).finally(() => this.host.settled())
  }

  /**
   * Never rejects, and tells what the call used.
   *
   * @example
   * expect((await plugin.tryCall('notes.list')).usage.fuel).toBeLessThan(1e7)
   */
  tryCall<Id extends string>(id: Id, input?: InputOf<Id>, options?: CallOptions): Promise<Outcome<OutputOf<Id>>> {
    return this.handle.tryCall(id, input, options).finally(() => this.host.settled())
  }

  /** Sends an event. Resolves to the plugin's reply, which is undefined if it does not listen, or rejects with its fault. */
  async emit(topic: string, payload?: unknown): Promise<unknown> {
    const replies = await this.host.dispatch(topic, payload)
    await this.host.settled()
    const reply = replies.find(({ listener }) => listener === this.handle.name)
    if (reply?.ok === false) throw Fault.fromJSON(reply.fault)
    return reply?.value
  }

  /**
   * Moves the fake clock on. Each timer that is due on the way is handled before the next.
   *
   * @example
   * await plugin.advance('90s')
   */
  async advance(time: number | string): Promise<void> {
    if (!this.#clock) throw new Fault('invalid-input', "Only a fake clock can be moved. Leave out clock: 'real'.")
    const end = this.#clock.monotonic() + parseDuration(time)
    do await this.host.settled()
    while (this.#clock.step(end))
  }
}
