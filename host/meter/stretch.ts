/** Where a stretch's payment is written. Two edges of the flow have no place in the code until they need one. */
export type Place = 'code' | 'missing else' | 'taken branch' | 'taken branch with values'

/** What the callers of a function take on, where it does not pay and check at its own entry. */
export interface Tab {
  owed: number
  unchecked: number
  /** Further in, it may change the counter. */
  spends: boolean
}

/** A run of instructions that is entered only at its start and left only at its end, unless it traps or throws. */
export class Stretch {
  /** Its position in the original binary. */
  at = 0
  place: Place = 'code'
  /** The price of its own instructions. */
  price = 0
  /** The function that it ends by calling, if that one leaves its payment to its callers. */
  callee: Tab | undefined
  /** It ends with an instruction that may change the counter. */
  spends = false
  /** The counter may have changed just before it. */
  stale = false
  next: Stretch[] = []
  /** How many ways lead here. With none, it is dead code. */
  ways = 0
  /** The least that has run since the function or the innermost turn of a loop began. */
  credit = Number.POSITIVE_INFINITY
  /** It asks for more fuel if there is none, having paid for itself in full. */
  checks = false
  startsLoop = false
  followsCall = false
  inBranchTable = false

  // The rest is worked out by `settle`.

  /** What it takes from the counter. */
  pays = 0
  /** What must have been paid on its behalf before it is entered. */
  owed = 0
  /** The most that can run from here without a check. */
  unchecked = 0
  /** The most by which overpayment can exceed what runs, from here to a return or a loop's head. */
  waste = 0
  /** The counter may be read from here on, before anything else changes it. */
  reads = false

  /** Adds a way in that the flow does not show: a call of the function, or an exception. */
  open(): this {
    this.ways++
    this.credit = 0
    this.stale = true
    return this
  }

  leadTo(other: Stretch): void {
    if (this.ways === 0) return
    // Most have one way out, and the first push would make room for many.
    if (this.next.length === 0) this.next = [other]
    else this.next.push(other)
    other.ways++
    other.stale ||= this.spends
    other.credit = Math.min(other.credit, this.credit + this.price)
  }
}

/** The waste of a stretch that can only end in a trap. Nothing is gained by being exact on the way to one. */
export const DOOMED = Number.NEGATIVE_INFINITY
