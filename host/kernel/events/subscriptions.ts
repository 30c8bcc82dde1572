import type { Disposer } from '../scope.ts'
import type { Listener } from './listener.ts'

/** Guests choose their topics, so the answers that are remembered are few. */
const MAX_REMEMBERED = 1024

/** Listeners by pattern. A lookup costs as much as it finds, however many listen to other things. */
export class Subscriptions {
  readonly #byPattern = new Map<string, Set<Subscription>>()
  readonly #found = new Map<string, Listener[]>()

  get isEmpty(): boolean {
    return this.#byPattern.size === 0
  }

  /** `allows` narrows the pattern to the names that have been granted. */
  add(pattern: string, listener: Listener, allows?: (name: string) => boolean): Disposer {
    const subscription = { listener, allows }
    const peers = this.#byPattern.get(pattern) ?? new Set()
    this.#byPattern.set(pattern, peers.add(subscription))
    this.#found.clear()
    return (): void => {
      if (peers.delete(subscription) && peers.size === 0) this.#byPattern.delete(pattern)
      this.#found.clear()
    }
  }

  /** Forgets the remembered answers, when what `allows` says may have changed. */
  refresh(): void {
    this.#found.clear()
  }

  /** Each listener once, in the operator's order. */
  find(name: string): Listener[] {
    let listeners = this.#found.get(name)
    if (listeners) return listeners
    const stems = [...name.matchAll(/[./]/g)].map(({ index }) => `${name.slice(0, index + 1)}*`)
    const matching = [name, '*', ...stems].flatMap((pattern) => [...(this.#byPattern.get(pattern) ?? [])])
    listeners = inOrder(matching.filter(({ allows }) => allows?.(name) ?? true).map(({ listener }) => listener))
    if (this.#found.size >= MAX_REMEMBERED) this.#found.clear()
    this.#found.set(name, listeners)
    return listeners
  }
}

interface Subscription {
  listener: Listener
  allows: ((name: string) => boolean) | undefined
}

export function inOrder(listeners: Listener[]): Listener[] {
  return [...new Set(listeners)].sort((a, b) => a.order - b.order)
}
