import { MAX_OVERPAYMENT, MAX_UNCHECKED, MAX_UNCHECKED_AFTER_CALL } from './rules.ts'
import { DOOMED, type Stretch } from './stretch.ts'

/**
 * Decides where a function pays. Touching the counter is what makes metered code slow, so each payment covers as much
 * of what follows as it can: through calls, and through both sides of a branch. Two things hold on every path:
 *
 * - Each instruction is paid for before it runs.
 * - A stretch's `waste` never exceeds its `credit`. Credit is 0 at the entry and at each loop's head, so code that
 *   returns has paid at most twice the price of what it ran.
 */
export function settle(stretches: Stretch[]): void {
  for (let index = stretches.length - 1; index >= 0; index--) {
    const stretch = stretches[index]
    if (stretch.ways === 0) continue
    const { price, callee, next } = stretch
    const ahead = next.length === 1 ? next[0].owed : affordable(stretch)
    let unchecked = 0
    if (next.length > 0) stretch.waste = DOOMED
    for (const side of next) {
      // Only a side with no other way in can be owed more than `ahead`.
      if (side.owed > ahead) side.pays = side.owed - ahead
      stretch.waste = Math.max(stretch.waste, wasteOf(side) + Math.max(0, ahead - side.owed))
      unchecked = Math.max(unchecked, side.unchecked)
    }
    stretch.waste -= price
    stretch.owed = price + (callee?.owed ?? 0) + ahead
    stretch.unchecked = price + (callee?.unchecked ?? 0) + unchecked
    if (stretch.unchecked > (stretch.followsCall ? MAX_UNCHECKED_AFTER_CALL : MAX_UNCHECKED)) stretch.checks = true
    // The edges of a `br_table` have no place for a payment, so a target that has other ways in pays for itself.
    if (stretch.checks || (stretch.inBranchTable && stretch.ways > 1)) payInFull(stretch)
    stretch.reads = !stretch.spends && next.some((side) => side.startsLoop || (!side.stale && needsCounter(side)))
  }
}

export function payInFull(stretch: Stretch): void {
  stretch.pays += stretch.owed
  stretch.owed = 0
  if (stretch.checks) stretch.unchecked = 0
}

export function needsCounter({ pays, checks, reads }: Stretch): boolean {
  return pays > 0 || checks || reads
}

/** How much to pay before a branch: what is owed for the dearest side whose price the others can bear. */
function affordable({ next, credit, price }: Stretch): number {
  let most = Number.POSITIVE_INFINITY
  for (const side of next) {
    const waste = wasteOf(side)
    if (waste !== DOOMED) most = Math.min(most, side.owed + Math.min(MAX_OVERPAYMENT, credit + price - waste))
  }
  let ahead = 0
  for (const side of next) if (side.owed <= most) ahead = Math.max(ahead, side.owed)
  return ahead
}

function wasteOf(stretch: Stretch): number {
  return stretch.startsLoop ? 0 : stretch.waste
}
