/** The kinds of case, each with its share of 10,000. The dearer a case is, the fewer there are of it. */
export const SHARES = {
  flow: 50,
  growth: 80,
  binaryen: 1,
  binary: 2200,
  manifest: 600,
  schema: 600,
  value: 6084,
  journal: 120,
  calls: 220,
  abi: 25,
  runaway: 20,
} as const

export type Kind = keyof typeof SHARES

export const KINDS = Object.keys(SHARES) as Kind[]
