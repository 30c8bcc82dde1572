/** Fuel that any input may burn: some tens of milliseconds, and more than a collection of garbage takes. */
const FREE_FUEL = 1e8
/** How many times the usual fuel for each byte is far more. */
const FACTOR = 100
/** A call's fixed cost, as bytes of input. */
const OVERHEAD_BYTES = 256
const SAMPLES = 64
const LEAST_SAMPLES = 16

/** Learns how much fuel a byte of input usually costs, for each capability and topic. */
export class Appetite {
  readonly #rates = new Map<string, number[]>()

  learn(name: string, bytes: number, fuel: number): void {
    const rates = this.#rates.get(name) ?? []
    if (rates.length < SAMPLES) rates.push(fuel / (bytes + OVERHEAD_BYTES))
    this.#rates.set(
      name,
      rates.sort((a, b) => a - b),
    )
  }

  /** The most that this many bytes explain. The median stands for the usual, since the dear inputs are learned too. */
  allowance(name: string, bytes: number): number {
    const rates = this.#rates.get(name) ?? []
    if (rates.length < LEAST_SAMPLES) return Infinity
    return Math.ceil(Math.max(FREE_FUEL, FACTOR * rates[rates.length >> 1] * (bytes + OVERHEAD_BYTES)))
  }
}
