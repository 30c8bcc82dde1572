import type { Awaitable } from '../wire/awaitable.ts'
import type { Listing, Offer } from './calls/registry.ts'
import type { Envelope } from './events/envelope.ts'
import type { Plugin } from './plugins/plugin.ts'

export type Change = 'loaded' | 'changed' | 'unloaded' | 'purged'

/** Other hosts that share this one's work. The kernel knows nothing of how they are reached. */
export interface Peers {
  /** Asked for what no plugin or service here provides. */
  find(id: string): Offer | undefined
  list(): Listing[]
  /** Takes an event in place of the bus. A promise means that it is being stored, and never goes unhandled. */
  emit(envelope: Envelope, to: string | undefined): Awaitable<void>
  /** None of its code has run, so this is the time to say that it runs `elsewhere`. */
  registered(plugin: Plugin): void
  /** The operator has done this here, and waits until the others know. */
  tell(change: Change, plugin: Plugin): Promise<void>
  /** The host is about to stop its plugins. */
  leave(): Promise<void>
}
