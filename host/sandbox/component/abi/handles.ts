import { Fault } from '../../../wire/fault.ts'
import type { SavedHandles } from '../binding.ts'
import { trap } from '../memory.ts'
import type { Plan, Resource } from '../plan.ts'

/** Open handles of one plugin instance. The host holds memory for each, which no limit on the guest's memory sees. */
export const MAX_HANDLES = 10_000

interface Slot {
  resource: number
  rep: unknown
  own: boolean
  /** A call that has not yet returned has borrowed it. */
  lent: boolean
}

/** The handles of one component instance, or those that the host holds. Each makes one call at a time. */
export class HandleTable {
  readonly #all: Handles
  #slots: (Slot | null)[] = [null]
  #free: number[] = []
  #lent: Slot[] = []
  #borrows = 0
  #entered = false

  constructor(all: Handles) {
    this.#all = all
  }

  add(resource: number, rep: unknown, own: boolean): number {
    if (this.#all.count >= MAX_HANDLES) {
      throw new Fault('too-large', `The plugin has ${MAX_HANDLES} handles open. It must drop those it is done with.`)
    }
    const handle = this.#free.pop() ?? this.#slots.length
    this.#slots[handle] = { resource, rep, own, lent: false }
    this.#count(1, own)
    return handle
  }

  find(handle: number): Readonly<Slot> | undefined {
    return this.#slots[handle] ?? undefined
  }

  get(handle: number, resource: number): Slot {
    const slot = this.#slots[handle >>> 0]
    if (slot?.resource === resource) return slot
    throw trap(`the handle ${handle >>> 0}, which is not an open ${this.#all.resources[resource].name || 'resource'}`)
  }

  remove(handle: number, resource: number): Slot {
    const slot = this.get(handle, resource)
    if (slot.lent) throw trap(`on the handle ${handle}, which it has also lent`)
    this.#slots[handle] = null
    this.#free.push(handle)
    this.#count(-1, slot.own)
    return slot
  }

  /** Gives a resource away, and returns its representation. */
  take(handle: number, resource: number): unknown {
    if (!this.get(handle, resource).own) throw trap(`on the handle ${handle}, which it has only borrowed`)
    return this.remove(handle, resource).rep
  }

  /** Lends a resource until `reclaim`, and returns its representation. */
  lend(handle: number, resource: number): unknown {
    const slot = this.get(handle, resource)
    if (!slot.lent) this.#lent.push(slot)
    slot.lent = true
    return slot.rep
  }

  reclaim(): void {
    for (let slot = this.#lent.pop(); slot; slot = this.#lent.pop()) slot.lent = false
  }

  /** A call that fails never leaves, so nothing sees the state that it left behind. */
  enter(): void {
    if (this.#entered) throw new Fault('trap', 'A component was entered again before its last call had returned.')
    this.#entered = true
  }

  leave(): void {
    if (this.#borrows > 0) throw new Fault('trap', 'The plugin returned without dropping a handle that it borrowed.')
    this.#entered = false
  }

  save(): SavedHandles[number] {
    const slots = this.#slots.map((slot) => slot && { resource: slot.resource, rep: slot.rep, own: slot.own })
    return { slots, free: [...this.#free] }
  }

  /** Returns how many handles it now has. */
  restore({ slots, free }: SavedHandles[number]): number {
    this.#slots = slots.map((slot) => slot && { ...slot, lent: false })
    this.#free = [...free]
    this.#lent = []
    this.#borrows = 0
    this.#entered = false
    return slots.length - 1 - free.length
  }

  #count(change: number, own: boolean): void {
    this.#all.count += change
    this.#all.changes++
    if (!own) this.#borrows += change
  }
}

/** All the handle tables of one plugin instance. */
export class Handles {
  count = 0
  changes = 0
  readonly resources: Resource[]
  /** One for each component instance, and then the host's. */
  readonly tables: HandleTable[] = []
  /** The guest's resources that exports have returned. */
  readonly host: HandleTable

  constructor({ resources, owners }: Plan) {
    this.resources = resources
    for (let owner = 0; owner <= owners; owner++) this.tables.push(new HandleTable(this))
    this.host = this.tables[owners]
  }

  isHosts(resource: number): boolean {
    return this.resources[resource].owner === null
  }

  save(): SavedHandles {
    return this.tables.map((table) => table.save())
  }

  restore(saved: SavedHandles): void {
    this.count = this.tables.reduce((count, table, index) => count + table.restore(saved[index]), 0)
    this.changes++
  }
}
