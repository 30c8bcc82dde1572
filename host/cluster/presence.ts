import type { Disposer } from '../kernel/scope.ts'
import { inBackground, now } from '../kernel/time.ts'
import type { Bucket } from './bucket.ts'
import type { Link } from './link.ts'

/** The part of a lease that its holder counts on. The rest allows for clocks that differ, and for stopping. */
const TRUSTED_PART = 0.8

/**
 * A node is present for as long as it renews a key that JetStream expires. One unbroken stretch of that is a term.
 * Each lease names a term, so one write renews them all, and a term that has ended never comes back.
 */
export class Presence {
  /** This node's term is over, and with it every lease that it held. */
  onLapse: (() => void) | undefined
  readonly #link: Link
  readonly #bucket: Bucket
  #terms = 0
  #revision = 0
  #until = 0
  #disarm: Disposer | undefined

  constructor(link: Link, bucket: Bucket) {
    this.#link = link
    this.#bucket = bucket
  }

  /** It asks the clock, since the timer is late in a process that has been held up. */
  get term(): string | undefined {
    if (this.#revision && now() > this.#until) this.#lapse()
    return this.#revision ? this.#key : undefined
  }

  async renew(): Promise<void> {
    const expected = this.term ? this.#revision : 0
    const key = this.#key
    const sent = now()
    const revision = await this.#bucket.put(key, '', expected)
    if (key !== this.#key) return
    if (!revision) return this.#lapse()
    this.#revision = revision
    this.#until = sent + TRUSTED_PART * this.#link.lease
    this.#disarm?.()
    this.#disarm = inBackground(Math.max(0, this.#until - now()), () => this.#lapse())
  }

  /** The terms that JetStream has not yet expired. */
  terms(): Promise<string[]> {
    return this.#bucket.keys('*.*')
  }

  /** The ids of their nodes. */
  async nodes(): Promise<string[]> {
    return [...new Set((await this.terms()).map((term) => term.split('.')[0]))]
  }

  async lasts(term: string): Promise<boolean> {
    return /^\w{1,64}\.\d{1,16}$/.test(term) && (await this.#bucket.get(term)) !== undefined
  }

  /** Frees this node's leases at once. */
  async end(): Promise<void> {
    this.onLapse = undefined
    this.#lapse()
    await this.#bucket.erase(`${this.#link.id}.*`)
  }

  get #key(): string {
    return `${this.#link.id}.${this.#terms}`
  }

  #lapse(): void {
    this.#disarm?.()
    this.#revision = 0
    this.#terms++
    this.onLapse?.()
  }
}
