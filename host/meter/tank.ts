import type { Controls } from './contract.ts'
import { SLICE } from './rules.ts'

/** The fuel of one call. Guests count a slice of it down in a shared global, and the rest is kept here. */
export class Tank {
  readonly counter = new WebAssembly.Global({ value: 'i32', mutable: true })
  #limit = 0
  /** The fuel used, plus the counter. */
  #issued = 0
  // The slow way to the counter serves until there is an instance.
  #spend: Controls['spend'] = (fuel) => (this.counter.value -= fuel)
  #fill: Controls['fill'] = (fuel) => {
    this.counter.value = fuel
  }

  get used(): number {
    return this.#issued - this.#spend(0)
  }

  get overdrawn(): boolean {
    return this.used > this.#limit
  }

  connect({ spend, fill }: Controls): void {
    this.#spend = spend
    this.#fill = fill
  }

  begin(limit: number): void {
    this.#limit = limit
    this.#issue(0, Math.min(SLICE, Math.floor(limit)))
  }

  charge(fuel: number): void {
    const counted = Math.min(fuel, SLICE + 1)
    if (this.#spend(counted) >= 0) return
    // The counter has 32 bits, so it never holds the debt.
    this.#issued += fuel - counted
    this.endSlice()
  }

  /** Makes the guest ask at its next check. */
  endSlice(): void {
    this.#issue(this.used, -1)
  }

  nextSlice(): void {
    const { used } = this
    this.#issue(used, Math.max(-1, Math.min(SLICE, Math.floor(this.#limit - used))))
  }

  #issue(used: number, slice: number): void {
    this.#issued = used + slice
    this.#fill(slice)
  }
}
