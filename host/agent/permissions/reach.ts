import type { Call } from '../../kernel/calls/call.ts'
import type { Envelope } from '../../kernel/events/envelope.ts'
import type { Kernel } from '../../kernel/kernel.ts'
import type { Plugin } from '../../kernel/plugins/plugin.ts'

/**
 * The plugins that a session has set going, by a call or an event. What they do later of their own accord is held to
 * the mode too, or a tool could put off its work to a timer, a listener or its own unloading.
 */
export class Reach {
  readonly #kernel: Kernel
  readonly #plugins = new WeakSet<Plugin>()

  constructor(kernel: Kernel) {
    this.#kernel = kernel
    kernel.bus.tap((envelope) => this.#follow(envelope))
  }

  /** Notes both ends of a call that a session caused. */
  add({ from, offer }: Call): void {
    if (from) this.#plugins.add(from.plugin)
    if (offer?.plugin) this.#plugins.add(offer.plugin)
  }

  /** Whether a call comes of an event or a phase of such a plugin. The embedder's own calls do not. */
  covers({ parent }: Call): boolean {
    if (!parent) return false
    return (parent.kind !== 'call' && !!parent.to && this.#plugins.has(parent.to.plugin)) || this.covers(parent)
  }

  #follow({ event }: Envelope): void {
    const { plugins, bus } = this.#kernel
    const source = plugins.get(event.source)
    if (!source || !this.#plugins.has(source)) return
    for (const { recipient } of bus.plugins.find(event.topic)) {
      const listener = plugins.get(recipient.name)
      if (listener) this.#plugins.add(listener)
    }
  }
}
