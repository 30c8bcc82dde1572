import { hostname } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import type { JetStreamClient, JetStreamManager } from '@nats-io/jetstream'
import type { Msg, NatsConnection, PublishOptions, Subscription } from '@nats-io/transport-node'
import { newId } from '../kernel/ids.ts'
import type { Kernel } from '../kernel/kernel.ts'
import { atMost, inBackground, now } from '../kernel/time.ts'
import { Fault } from '../wire/fault.ts'
import { parseDuration } from '../wire/units.ts'
import { connect, type Libraries, loadLibraries } from './connect.ts'
import type { ClusterOptions } from './types.ts'

/** In every subject and in the name of every stream, so that nodes with different formats never meet. */
const FORMAT = 'v1'
/** Outlasts the election of a leader in JetStream, which takes up to 9 s. */
const DEFAULT_LEASE_MS = 15_000
/** One try at JetStream, and all tries together. */
const TRY_MS = 2000
const PATIENCE_MS = 30_000
const FIRST_DELAY_MS = 5
const STALL_MS = 200
/** JetStream's code for a write that was not made, because another to its key is on its way through the replicas. */
export const OVERTAKEN = 10164
/** With those for a write whose first try is still on its way, and for servers that are still to join. */
const BUSY = [OVERTAKEN, 10158, 10005]

/** JetStream's own code for an error, if it has one. */
export const codeOf = (error: unknown): unknown => (error as { code?: unknown }).code

/** Whether this is how `persist` gives up on a JetStream that may yet come back. */
export const isOutage = (error: unknown): boolean => error instanceof Fault && Object(error.details).outage === true

/** One node's connection, and the names that its cluster goes by. */
export class Link {
  readonly id = newId()
  readonly kernel: Kernel
  readonly libraries: Libraries
  readonly nats: NatsConnection
  readonly manager: JetStreamManager
  readonly jetstream: JetStreamClient
  readonly replicas: number
  lease: number
  /** Resolves when the connection is back, if it is down. What is published meanwhile would be dropped. */
  reconnected: Promise<void> | undefined
  readonly #name: string
  #stalls = 0

  static async open(kernel: Kernel, options: ClusterOptions): Promise<Link> {
    const { name = 'mortise', lease = DEFAULT_LEASE_MS, replicas = 1 } = options
    const refuse = (message: string): never => {
      throw new Fault('invalid-input', message)
    }
    if (!/^[a-z\d][a-z\d-]{0,31}$/i.test(name)) refuse('cluster.name must be up to 32 letters, digits and -.')
    if (!(parseDuration(lease) >= 1000 && parseDuration(lease) <= 3600_000)) refuse('cluster.lease must be 1s to 1h.')
    if (![1, 2, 3, 4, 5].includes(replicas)) refuse('cluster.replicas must be 1 to 5.')
    const libraries = await loadLibraries()
    const nats = await connect(libraries, options, nodeName(options))
    const manager = await libraries.jetstreamManager(nats, { checkAPI: false, timeout: TRY_MS })
    return new Link(kernel, libraries, manager, nats, { ...options, name, lease })
  }

  private constructor(
    kernel: Kernel,
    libraries: Libraries,
    manager: JetStreamManager,
    nats: NatsConnection,
    options: ClusterOptions & Required<Pick<ClusterOptions, 'name' | 'lease'>>,
  ) {
    this.kernel = kernel
    this.libraries = libraries
    this.nats = nats
    this.manager = manager
    this.jetstream = manager.jetstream()
    this.replicas = options.replicas ?? (nats.info?.cluster ? 3 : 1)
    this.lease = parseDuration(options.lease)
    this.#name = options.name
    void this.#watchStatus()
  }

  /** How long a node may say nothing of some work before that is taken for lost. */
  get silence(): number {
    return this.lease / 3
  }

  /** Some work has been waiting for JetStream for longer than it does when all is well. */
  get stalled(): boolean {
    return this.#stalls > 0
  }

  /** The only text of a plugin's that goes in a subject is its name, which holds no dot, star or space. */
  subject(rest: string): string {
    return `${this.#name}.${FORMAT}.${rest}`
  }

  storeName(kind: string): string {
    return `${this.#name}_${FORMAT}_${kind}`
  }

  /** A message that `hear` cannot make sense of is dropped, since an error here would end the connection. */
  listen(subject: string, hear: (message: Msg) => unknown, queue?: string): Subscription {
    const drop = (error: unknown): void => this.warn(`A message on ${subject} was dropped`, error)
    const callback = (error: Error | null, message: Msg): void => {
      try {
        if (error) throw error
        const heard = hear(message)
        if (heard instanceof Promise) heard.catch(drop)
      } catch (error) {
        drop(error)
      }
    }
    return this.nats.subscribe(subject, { queue, callback })
  }

  publish(subject: string, data?: Uint8Array | string, options?: PublishOptions): void {
    if (!this.nats.isClosed()) this.nats.publish(subject, data, options)
  }

  /** Tries until JetStream has a leader that answers. `work` must be safe to do twice. */
  async persist<T>(work: () => Promise<T>): Promise<T> {
    let stalled = false
    const cancel = inBackground(STALL_MS, () => {
      stalled = true
      this.#stalls++
    })
    try {
      return await this.#retry(work)
    } finally {
      cancel()
      if (stalled) this.#stalls--
    }
  }

  async #retry<T>(work: () => Promise<T>): Promise<T> {
    const start = now()
    for (let delay = FIRST_DELAY_MS; ; delay = Math.min(delay * 2, 250)) {
      try {
        return await work()
      } catch (error) {
        if (error instanceof Fault) throw error
        const { name, message, status } = error as Error & { status?: number }
        const transient =
          /Timeout|NotEnabled|RequestError/.test(name) ||
          (status === 503 && !/exceeded|insufficient/.test(message)) ||
          BUSY.includes(codeOf(error) as number)
        if (!transient || now() - start > PATIENCE_MS || this.nats.isClosed()) {
          const what = transient ? 'does not answer, so a write may or may not have been made' : 'refused'
          throw new Fault('unavailable', `JetStream ${what}: ${message}.`, {
            cause: error,
            details: { outage: transient },
          })
        }
      }
      await sleep(delay)
    }
  }

  warn(what: string, error?: unknown, plugin = 'host'): void {
    if (!this.nats.isClosed()) this.kernel.warn(plugin, error ? `${what}: ${Fault.from(error).message}` : what)
  }

  async close(): Promise<void> {
    await atMost(
      TRY_MS,
      this.nats.flush().catch(() => {}),
    )
    await this.nats.close()
  }

  async #watchStatus(): Promise<void> {
    let resume: (() => void) | undefined
    for await (const status of this.nats.status()) {
      if (status.type === 'error') this.warn('NATS reports an error', status.error)
      if (status.type === 'disconnect' && !this.reconnected) {
        this.warn(`The connection to NATS at ${status.server} is lost. Trying again.`)
        this.reconnected = new Promise((resolve) => {
          resume = resolve
        })
      }
      if (status.type === 'reconnect' || status.type === 'close') {
        this.reconnected = undefined
        resume?.()
      }
    }
  }
}

export const nodeName = ({ node }: ClusterOptions): string => node ?? `${hostname()}:${process.pid}`
