/**
 * The version of the rules by which fuel is counted. It rises with any change to what `meter` writes or to the numbers
 * in this file, so a cache or a journal can tell whether its modules and figures still hold.
 *
 * @example
 * const key = `${hash(bytes)}-${FUEL_RULES}`
 */
export const FUEL_RULES = 3

/** Fuel between two calls of `onSlice`: 0.1 to 1 ms of ordinary code, and about 10 ms of the slowest instructions. */
export const SLICE = 2 ** 21

/** Fuel for code that cannot be suspended. It holds the thread, so this is at most some tens of milliseconds. */
export const ALLOWANCE = 100_000_000

/** What an element of a table counts against the memory limit: engines keep a target and a signature beside each. */
export const ELEMENT_BYTES = 32

/** An instruction costs 1. These cost more, because an engine takes far longer over them and a slice must stay short. */
export const Price = {
  throw: 10_000,
  growth: 10_000,
  /** A bulk memory instruction, before its bytes. */
  bulk: 64,
  /** Reading a table, or making a reference. */
  reference: 16,
  /** An instruction that changes a table, a segment or a reference global. */
  write: 128,
  /** Each element that a table instruction copies, fills or adds. */
  element: 64,
  /** Each page that a memory gains. */
  page: 16_384,
} as const

/** Bytes that a bulk memory instruction moves for 1 fuel. */
export const BYTES_PER_FUEL = 4

/** Moving many values at once (locals, arguments, the results of a block) costs 1 for each whole 16. */
export function priceOfValues(count: number): number {
  return count >> 4
}

/** The most that a branch may prepay for a side that it does not take. More saves no time. */
export const MAX_OVERPAYMENT = 32

/** The most fuel between a call's return and the next check. A deep stack unwinds through this much in every frame. */
export const MAX_UNCHECKED_AFTER_CALL = 400

/** The most fuel that one payment covers where the code can be split, which keeps the 32-bit counter from wrapping. */
export const MAX_UNCHECKED = 2 ** 16
