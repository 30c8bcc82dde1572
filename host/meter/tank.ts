import type { Controls } from './contract.ts'
import { SLICE } from './rules.ts'

type Counters = Pick<Controls, 'fill' | 'balance'>

/** A counter below zero makes its instance ask at its next check. */
const NOTHING = -1

/**
 * The fuel of one call. Each instance counts down a global of its own, which is much faster to reach than a shared
 * one, and the host counts down a number. Each is dealt an equal share, and all are dealt again when one runs out.
 * The shares add up to no more than a slice, and no more than is left.
 */
export class Tank {
  /** Of the last instance, which reaches those before it. */
  #counters: Counters = { fill: () => {}, balance: () => 0 }
  #instances = 0
  #limit = 0
  #sliceEnd = 0
  /** The fuel used, plus all that is in the shares. */
  #issued = 0
  #hostShare = 0

  get counters(): Counters {
    return this.#counters
  }

  get used(): number {
    return this.#issued - this.#hostShare - this.#counters.balance(this.#instances - 1)
  }

  get overdrawn(): boolean {
    return this.used > this.#limit
  }

  /** Adds an instance that was linked to `counters`. */
  connect(counters: Counters): void {
    const { used } = this
    this.#counters = counters
    this.#instances++
    this.#issue(used, NOTHING)
  }

  begin(limit: number): void {
    this.#limit = limit
    this.#sliceEnd = SLICE
    this.#deal(0)
  }

  charge(fuel: number): void {
    const share = this.#hostShare
    this.#hostShare -= fuel
    if (share >= 0 && share < fuel) this.#issue(this.used, NOTHING)
  }

  /** Takes over an instance's debt, and deals again. Returns false if the slice or the fuel is at an end. */
  topUp(debt: number): boolean {
    this.#issued += debt
    const { used } = this
    if (used >= this.#sliceEnd || used > this.#limit) return false
    this.#deal(used)
    return true
  }

  /** Ends the slice at the next check. */
  endSlice(): void {
    this.#sliceEnd = 0
    this.#issue(this.used, NOTHING)
  }

  nextSlice(): void {
    const { used } = this
    this.#sliceEnd = used + SLICE
    this.#deal(used)
  }

  #deal(used: number): void {
    const room = Math.min(SLICE, this.#limit - used)
    this.#issue(used, room < 0 ? NOTHING : Math.floor(room / (this.#instances + 1)))
  }

  #issue(used: number, share: number): void {
    this.#issued = used + share * (this.#instances + 1)
    this.#hostShare = share
    this.#counters.fill(share, this.#instances - 1)
  }
}
