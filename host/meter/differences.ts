/** Systems commit memory in pages of this size, at the first touch, and that costs far more than the copy. */
const SYSTEM_PAGE = 4096

/** From and to, in bytes. */
export type Range = [number, number]

/** The runs of system pages in which two memories of the same size differ. */
export function differences(one: Uint8Array, other: Uint8Array): Range[] {
  const ranges: Range[] = []
  for (let from = 0; from < one.length; from += SYSTEM_PAGE) {
    const to = from + SYSTEM_PAGE
    let at = from
    while (at < to && one[at] === other[at]) at++
    if (at === to) continue
    const last = ranges.at(-1)
    if (last?.[1] === from) last[1] = to
    else ranges.push([from, to])
  }
  return ranges
}
