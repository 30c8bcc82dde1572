import { createHash } from 'node:crypto'
import type { Host } from '../../kernel/host.ts'
import type { Disposer } from '../../kernel/scope.ts'
import { inBackground } from '../../kernel/time.ts'
import type { Tool } from './sdk.ts'
import { type Listed, listedOf } from './tool.ts'

/** Models take 64 characters, and clients put a prefix such as `mcp__mortise__` before a tool's own name. */
const MAX_NAME = 48
/** A restart is a stop and a start, after which the list is as it was. */
const SETTLE_MS = 50
const CHANGES = /^plugin\.(registered|started|stopped|failed|unloaded|swapped|changed)$/

/** The capabilities of the plugins that take calls, as tools. */
export class Catalog {
  /** Each is called when the list has changed. */
  readonly listeners = new Set<() => void>()
  readonly close: Disposer
  readonly #host: Host
  readonly #only: readonly string[] | undefined
  /** A name never passes to another capability, since a client remembers which names its user has allowed. */
  readonly #names = new Map<string, string>()
  readonly #taken = new Set<string>()
  #listed = new Map<string, Listed>()
  #stale = true
  #announced: string
  #cancelNotice: Disposer | undefined

  /** `only` names the plugins to list, if not all. */
  constructor(host: Host, only?: readonly string[]) {
    this.#host = host
    this.#only = only
    this.#announced = JSON.stringify(this.tools())
    const unsubscribe = host.on('plugin.*', ({ topic }) => {
      if (!CHANGES.test(topic)) return
      this.#stale = true
      this.#cancelNotice ??= inBackground(SETTLE_MS, () => this.#notify())
    })
    this.close = (): void => {
      unsubscribe()
      this.#cancelNotice?.()
    }
  }

  tools(): Tool[] {
    const { plugins } = this.#host.kernel
    this.#listed = new Map()
    this.#stale = false
    // The list is part of a model's prompt, which is cached only while it stays the same.
    for (const listing of this.#host.capabilities().sort((a, b) => (a.id < b.id ? -1 : 1))) {
      // One that is not here is on another node.
      const { accepting = true, release } = plugins.get(listing.plugin) ?? {}
      if (!accepting || (this.#only && !this.#only.includes(listing.plugin))) continue
      const name = this.#nameOf(listing.id)
      this.#listed.set(name, listedOf(name, listing, release))
    }
    return Array.from(this.#listed.values(), ({ tool }) => tool)
  }

  find(name: string): Listed | undefined {
    if (this.#stale) this.tools()
    return this.#listed.get(name)
  }

  #nameOf(id: string): string {
    const known = this.#names.get(id)
    if (known) return known
    const plain = id.replace(/[^\w-]/g, '_').replace(/^[\d-]/, '_$&')
    let name = plain
    while (name.length > MAX_NAME || this.#taken.has(name)) {
      name = `${plain.slice(0, MAX_NAME - 9)}_${createHash('sha256').update(`${id} ${name}`).digest('hex').slice(0, 8)}`
    }
    this.#names.set(id, name)
    this.#taken.add(name)
    return name
  }

  #notify(): void {
    this.#cancelNotice = undefined
    const before = this.#announced
    this.#announced = JSON.stringify(this.tools())
    if (this.#announced !== before) for (const listener of this.listeners) listener()
  }
}
