import type { Bucket, Entry } from './bucket.ts'

export interface Size {
  bytes: number
  /** The part of them that is not values. */
  keyBytes: number
}

/** The measure in which a space has no room for a change, if there is one. */
type Lack = keyof Size | undefined

interface Change extends Size {
  room: number
  resolve(lack: Lack): void
  reject(error: unknown): void
}

/** NATS lists keys only all at once, and cuts off a client for which 64 MiB are waiting. */
export const MAX_KEY_BYTES = 8 * 2 ** 20

const keyOf = (space: string): string => `size.${space}`

function sizeIn(entry: Entry | undefined): Size {
  const [bytes, keyBytes] = String(Buffer.from(entry?.value ?? [])).split(' ')
  return { bytes: Number(bytes) || 0, keyBytes: Number(keyBytes) || 0 }
}

/** The bytes in each space, as one counter for all nodes. A node makes its changes together, so that few collide. */
export class Sizes {
  readonly #bucket: Bucket
  readonly #waiting = new Map<string, Change[]>()

  constructor(bucket: Bucket) {
    this.#bucket = bucket
  }

  async get(space: string): Promise<number> {
    return sizeIn(await this.#bucket.get(keyOf(space))).bytes
  }

  /** A change that does not fit is not made. */
  add(space: string, size: Size, room = Infinity): Promise<Lack> {
    return new Promise((resolve, reject) => {
      const change = { ...size, room, resolve, reject }
      if (this.#waiting.get(space)?.push(change)) return
      const changes = [change]
      this.#waiting.set(space, changes)
      void this.#drain(space, changes)
    })
  }

  clear(space: string): Promise<void> {
    return this.#bucket.erase(keyOf(space))
  }

  async #drain(space: string, waiting: Change[]): Promise<void> {
    while (waiting.length) {
      const changes = waiting.splice(0)
      try {
        const lacks = await this.#apply(keyOf(space), changes)
        if (lacks) for (const [index, { resolve }] of changes.entries()) resolve(lacks[index])
        else waiting.unshift(...changes)
      } catch (error) {
        for (const { reject } of changes) reject(error)
      }
    }
    this.#waiting.delete(space)
  }

  /** Nothing, if another node wrote first. */
  async #apply(key: string, changes: Change[]): Promise<Lack[] | undefined> {
    const entry = await this.#bucket.get(key)
    let { bytes, keyBytes } = sizeIn(entry)
    const lacks = changes.map((change): Lack => {
      if (bytes + change.bytes > change.room) return 'bytes'
      if (change.keyBytes > 0 && keyBytes + change.keyBytes > MAX_KEY_BYTES) return 'keyBytes'
      bytes = Math.max(0, bytes + change.bytes)
      keyBytes = Math.max(0, keyBytes + change.keyBytes)
      return undefined
    })
    if (lacks.every(Boolean)) return lacks
    return (await this.#bucket.put(key, `${bytes} ${keyBytes}`, entry?.revision ?? 0)) ? lacks : undefined
  }
}
