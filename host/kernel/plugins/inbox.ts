import { type Awaitable, attempt } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import { Call } from '../calls/call.ts'
import { checkDepth } from '../calls/path.ts'
import type { Envelope } from '../events/envelope.ts'
import { Listener, type Recipient } from '../events/listener.ts'
import { matches } from '../pattern.ts'
import { Scope } from '../scope.ts'
import { inBackground } from '../time.ts'
import type { Plugin } from './plugin.ts'

/** The host sends these to one plugin, about its own timers and jobs, so they need no declaration. */
const PERSONAL = ['timer.*', 'job.*']

/** How events and hooks reach a sandboxed plugin: each becomes a call, which takes its turn like any other. */
export class Inbox implements Recipient {
  readonly name: string
  readonly order: number
  readonly listener: Listener
  readonly #plugin: Plugin
  readonly #events = new Scope()
  readonly #hooks = new Scope()
  readonly #pauses = new Scope()

  constructor(plugin: Plugin) {
    this.name = plugin.name
    this.order = plugin.order
    this.#plugin = plugin
    this.listener = new Listener(plugin.kernel.bus, this)
  }

  /** Subscribes to what the current release declares. Events that already wait stay. */
  open(): void {
    const { release, kernel } = this.#plugin
    this.close()
    if (release.trusted) return
    for (const pattern of release.manifest.listens) {
      this.#events.defer(kernel.bus.plugins.add(pattern, this.listener, (topic) => release.allows(`listen:${topic}`)))
    }
    for (const pattern of release.manifest.hooks) {
      this.#hooks.defer(kernel.hooks.add(pattern, this.listener, (id) => release.allows(`hook:${id}`)))
    }
  }

  /** A plugin that failed keeps its hooks, which then veto: a broken guard must not leave the door open. */
  close({ keepHooks = false } = {}): void {
    const { bus, hooks } = this.#plugin.kernel
    this.#events.dispose()
    if (!keepHooks) this.#hooks.dispose()
    // Whether a trusted plugin hears depends on its state.
    bus.plugins.refresh()
    hooks.refresh()
    this.wake()
  }

  /** Has a listener that is waiting out a delay look again. */
  wake(): void {
    this.#pauses.dispose()
  }

  hears(topic: string): boolean {
    const { release, accepting } = this.#plugin
    return accepting && (PERSONAL.some((pattern) => matches(pattern, topic)) || release.allows(`listen:${topic}`))
  }

  seal({ payload }: Envelope): number {
    return payload.encoded(this.#plugin.release.driver?.prefersJson ?? false).length
  }

  pace(): Promise<void> | undefined {
    const delay = this.#plugin.supervisor.eventDelay
    if (delay <= 0) return undefined
    return new Promise((resume) => {
      const cancel = inBackground(Math.min(delay, 60_000), () => wake())
      const wake = this.#pauses.defer(() => {
        cancel()
        resume()
      })
    })
  }

  deliver(envelope: Envelope, parent?: Call): Awaitable<unknown> {
    const plugin = this.#plugin
    const call = new Call('event', envelope.event.topic, envelope.payload, parent)
    call.cause = envelope
    if (parent) {
      checkDepth(call)
      call.sync = parent.sync
      parent.awaiting = [call]
    }
    const end = (fault?: Fault): void => {
      plugin.counterOf(':event').ended(fault)
      // A hook is the operator's doing, so the caller of a hooked call does not pay for it.
      if (!parent) plugin.supervisor.burnedInBackground(call.fuel, plugin.release.limits.fuelPerMinute)
      else if (!parent.offer) parent.fuel += call.fuel
    }
    return attempt(
      () => plugin.submit(call),
      (reply) => {
        end()
        return reply
      },
      (error) => {
        end(Fault.from(error))
        throw error
      },
    )
  }
}
