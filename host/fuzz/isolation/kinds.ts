/** The kinds of case, each with its share of 10,000. The dearer a case is, the fewer there are of it. */
export const SHARES = {
  flow: 100,
  growth: 50,
  binaryen: 1,
  binary: 2500,
  manifest: 700,
  schema: 700,
  value: 5560,
  journal: 150,
  calls: 220,
  abi: 12,
  runaway: 7,
} as const

export type Kind = keyof typeof SHARES

export const KINDS = Object.keys(SHARES) as Kind[]
