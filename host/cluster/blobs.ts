import type { ObjectStore } from '@nats-io/obj'
import { newId } from '../kernel/ids.ts'
import { atMost } from '../kernel/time.ts'
import { MAX_BINARY_BYTES } from '../platform/plugin-files.ts'
import type { Awaitable } from '../wire/awaitable.ts'
import { Fault } from '../wire/fault.ts'
import { foreign } from './faults.ts'
import type { Link } from './link.ts'

/** Room in a message for NATS's own headers. */
const HEADROOM = 1024
/** The client waits for ever for the rest of an object whose server has died. */
const READ_MS = 15_000
const INLINE = 0
const STORED = 1

/** A bucket of JetStream's object store, through which bytes of any size fit in a message. */
export class Blobs {
  readonly #link: Link
  readonly #store: ObjectStore

  static async open(link: Link, kind: string, ttlMs = 0): Promise<Blobs> {
    const objects = new link.libraries.Objm(link.jetstream)
    const create = (): Promise<ObjectStore> =>
      objects.create(link.storeName(kind), { replicas: link.replicas, ttl: ttlMs * 1e6 })
    return new Blobs(link, await link.persist(create))
  }

  private constructor(link: Link, store: ObjectStore) {
    this.#link = link
    this.#store = store
  }

  /** A name stands for the same bytes for good, so what is there is left alone. */
  put(name: string, bytes: Uint8Array): Promise<void> {
    const options = { max_chunk_size: Math.min(this.#room, 256 * 1024) }
    return this.#link.persist(async () => {
      if (!(await this.#store.info(name))) await this.#store.putBlob({ name, options }, bytes)
    })
  }

  get(name: string): Promise<Uint8Array> {
    return this.#link.persist(async () => {
      const info = await this.#store.info(name)
      let bytes: Uint8Array | null | undefined = null
      if (info && info.size <= 2 * MAX_BINARY_BYTES) {
        bytes = undefined
        const reading = this.#store.getBlob(name).then((read) => {
          bytes = read
        })
        await atMost(READ_MS, reading)
      }
      if (bytes === undefined) throw new this.#link.libraries.TimeoutError()
      if (bytes === null) throw new Fault('not-found', `JetStream no longer has the object ${name}.`)
      return bytes
    })
  }

  /** The bytes themselves if they fit in a message, and otherwise the name of a new object, after room for a `head`. */
  wrap(bytes: Uint8Array, head = 0): Awaitable<Buffer> {
    if (head + bytes.length <= this.#room) return tagged(head, INLINE, bytes)
    const name = newId()
    return this.put(name, bytes).then(() => tagged(head, STORED, Buffer.from(name)))
  }

  unwrap(wrapped: Uint8Array): Awaitable<Uint8Array> {
    return wrapped[0] === INLINE ? wrapped.subarray(1) : this.get(nameIn(wrapped))
  }

  /** Deletes the object that `wrap` made, if it made one. To fail at that costs only room. */
  async discard(wrapped: Uint8Array | undefined): Promise<void> {
    if (wrapped?.[0] !== STORED) return
    await this.#link
      .persist(() => this.#store.delete(nameIn(wrapped)))
      .catch((error) => this.#link.warn('A large value was left in JetStream', error))
  }

  get #room(): number {
    return (this.#link.nats.info?.max_payload ?? 2 ** 20) - HEADROOM
  }
}

function tagged(head: number, tag: number, bytes: Uint8Array): Buffer {
  const wrapped = Buffer.allocUnsafe(head + 1 + bytes.length)
  wrapped[head] = tag
  wrapped.set(bytes, head + 1)
  return wrapped
}

function nameIn(wrapped: Uint8Array): string {
  const name = Buffer.from(wrapped.subarray(1, 64)).toString()
  if (wrapped[0] === STORED && /^[\da-f]{32}$/.test(name)) return name
  throw foreign()
}
