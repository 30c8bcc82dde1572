import type { Controls } from './contract.ts'
import { differences, type Range } from './differences.ts'
import { PAGE_BYTES } from './format.ts'
import { ELEMENT_BYTES } from './rules.ts'

/**
 * The state of a budget's instances between calls, as plain data.
 *
 * @example
 * const snapshot = budget.snapshot()
 * if (!budget.restore(snapshot)) startAfresh()
 */
export interface Snapshot {
  version: 1
  memories: Uint8Array[]
  /** For each instance, the bits of its mutable numeric and vector globals, 32 at a time. */
  globals: number[][]
  /** How often a table, a reference global or a segment had changed. A snapshot holds none of those. */
  revision: number
  /** Whether new instances of the same modules can take it on: none of those had changed at all. */
  adoptable: boolean
}

/** For each memory of a snapshot, where it differs from that of instances in which nothing has run. */
const changes = new WeakMap<Snapshot, Range[][]>()

/** The memories, tables and globals of the instances that share a budget. */
export class Store {
  /** Of all memories and tables. */
  bytes = 0
  readonly #memories: WebAssembly.Memory[] = []
  readonly #known = new Set<WebAssembly.Memory | WebAssembly.Table>()
  readonly #instances: Controls[] = []
  #revision = 0
  #words: number[] = []
  #cursor = 0

  readonly hooks = {
    touch: (): void => {
      this.#revision++
    },
    put: (word: number): void => {
      this.#words.push(word)
    },
    take: (): number => this.#words[this.#cursor++],
  }

  /** Counts each memory and table once, however many instances share it. */
  add(controls: Controls, storage: (WebAssembly.Memory | WebAssembly.Table)[]): void {
    this.#instances.push(controls)
    for (const item of storage) {
      if (this.#known.has(item)) continue
      this.#known.add(item)
      if ('buffer' in item) this.#memories.push(item)
      this.bytes += 'buffer' in item ? item.buffer.byteLength : item.length * ELEMENT_BYTES
    }
  }

  snapshot(): Snapshot {
    return {
      version: 1,
      memories: this.#memories.map(({ buffer }) => new Uint8Array(buffer.slice(0))),
      globals: this.#saveGlobals(),
      revision: this.#revision,
      adoptable: this.#revision === 0,
    }
  }

  restore({ memories, globals, revision }: Snapshot): boolean {
    if (revision !== this.#revision || globals.length !== this.#instances.length) return false
    if (this.#memories.some(({ buffer }, index) => buffer.byteLength !== memories[index]?.length)) return false
    for (const [index, { buffer }] of this.#memories.entries()) new Uint8Array(buffer).set(memories[index])
    this.#loadGlobals(globals)
    return true
  }

  /** `restore` for instances in which nothing has run. They all begin alike, so most pages can stay untouched. */
  restoreUnused(snapshot: Snapshot): void {
    const views = this.#memories.map(({ buffer }) => new Uint8Array(buffer))
    const changed = changes.get(snapshot) ?? views.map((view, index) => differences(view, snapshot.memories[index]))
    changes.set(snapshot, changed)
    for (const [index, view] of views.entries()) {
      for (const [from, to] of changed[index]) view.set(snapshot.memories[index].subarray(from, to), from)
    }
    this.#loadGlobals(snapshot.globals)
  }

  /** The pages that each memory lacks to take on `snapshot`, or nothing if it is not of these modules. */
  shortfall({ version, adoptable, memories, globals }: Snapshot): number[] | undefined {
    const shape = (words: number[][]): string => words.map(({ length }) => length).join()
    if (version !== 1 || !adoptable || this.#revision !== 0) return undefined
    if (memories.length !== this.#memories.length || shape(globals) !== shape(this.#saveGlobals())) return undefined
    const pages = this.#memories.map(({ buffer }, index) => (memories[index].length - buffer.byteLength) / PAGE_BYTES)
    return pages.every((count) => Number.isInteger(count) && count >= 0) ? pages : undefined
  }

  grow(pages: number[]): void {
    for (const [index, memory] of this.#memories.entries()) {
      if (pages[index] > 0) memory.grow(pages[index])
      this.bytes += pages[index] * PAGE_BYTES
    }
  }

  #loadGlobals(globals: number[][]): void {
    for (const [index, { load }] of this.#instances.entries()) {
      this.#words = globals[index]
      this.#cursor = 0
      load()
    }
  }

  #saveGlobals(): number[][] {
    return this.#instances.map(({ save }) => {
      this.#words = []
      save()
      return this.#words
    })
  }
}
