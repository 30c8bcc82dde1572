import type { Bucket, Entry } from './bucket.ts'

interface Change {
  bytes: number
  room: number
  resolve(fits: boolean): void
  reject(error: unknown): void
}

const keyOf = (space: string): string => `size.${space}`
const sizeIn = (entry: Entry | undefined): number => Number(Buffer.from(entry?.value ?? []).toString()) || 0

/** The bytes in each space, as one counter for all nodes. A node makes its changes together, so that few collide. */
export class Sizes {
  readonly #bucket: Bucket
  readonly #waiting = new Map<string, Change[]>()

  constructor(bucket: Bucket) {
    this.#bucket = bucket
  }

  async get(space: string): Promise<number> {
    return sizeIn(await this.#bucket.get(keyOf(space)))
  }

  /** Whether it fitted, and so was added. */
  add(space: string, bytes: number, room = Infinity): Promise<boolean> {
    return new Promise((resolve, reject) => {
      const change = { bytes, room, resolve, reject }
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
        const fitted = await this.#apply(keyOf(space), changes)
        if (fitted) for (const change of changes) change.resolve(fitted.has(change))
        else waiting.unshift(...changes)
      } catch (error) {
        for (const { reject } of changes) reject(error)
      }
    }
    this.#waiting.delete(space)
  }

  /** Those that fitted, or nothing if another node wrote first. */
  async #apply(key: string, changes: Change[]): Promise<Set<Change> | undefined> {
    const entry = await this.#bucket.get(key)
    const fitted = new Set<Change>()
    let size = sizeIn(entry)
    for (const change of changes) {
      if (size + change.bytes > change.room) continue
      size = Math.max(0, size + change.bytes)
      fitted.add(change)
    }
    return !fitted.size || (await this.#bucket.put(key, String(size), entry?.revision ?? 0)) ? fitted : undefined
  }
}
