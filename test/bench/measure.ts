// What every benchmark shares: fair timing of contenders, and one table format.

export interface MeasureOptions {
  /** Timed rounds for each contender. */
  rounds?: number
  /** About how long one contender runs in one round. A slower call is timed alone. */
  roundMs?: number
  /** How long each contender runs before timing starts, so that the engine has optimised it. */
  warmUpMs?: number
}

/**
 * The median time of one call of each contender, in microseconds. Rounds are interleaved and their order alternates,
 * so that a slow spell of the machine falls on all alike. A contender that returns a promise is awaited.
 *
 * @example
 * const { ours, peer } = await measure({ ours: () => host.call('echo.run', input), peer: () => other.call(input) })
 */
export async function measure<Name extends string>(
  contenders: Record<Name, () => unknown>,
  { rounds = 15, roundMs = 30, warmUpMs = 200 }: MeasureOptions = {},
): Promise<Record<Name, number>> {
  const entries = []
  for (const [name, call] of Object.entries<() => unknown>(contenders)) {
    const first = call()
    const time = first instanceof Promise ? timeAsync : timeSync
    await first
    let calls = 1
    let each = 0
    for (let spent = 0; spent < warmUpMs; spent += each * calls) {
      if (spent > 0 && each * calls < roundMs) calls *= 2
      each = await time(call, calls)
    }
    entries.push({ name, call, time, calls: Math.ceil(roundMs / (each || roundMs)), samples: [] as number[] })
  }
  for (let round = 0; round < rounds; round++) {
    for (const { call, time, calls, samples } of round % 2 ? entries.toReversed() : entries) {
      samples.push(await time(call, calls))
    }
  }
  return Object.fromEntries(entries.map(({ name, samples }) => [name, median(samples) * 1000])) as Record<Name, number>
}

function timeSync(call: () => unknown, calls: number): number {
  const start = performance.now()
  for (let i = 0; i < calls; i++) call()
  return (performance.now() - start) / calls
}

async function timeAsync(call: () => unknown, calls: number): Promise<number> {
  const start = performance.now()
  for (let i = 0; i < calls; i++) await call()
  return (performance.now() - start) / calls
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b)
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2
}

export function geometricMean(values: number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length)
}

export interface Row {
  name: string
  /** Times, in microseconds. */
  ours?: number
  peer?: number
  /** Worked out from the times if left out. */
  ratio?: number
  /** A `speedup` (the default) is peer / ours, and more is better. A `cost` is ours / peer, and less is better. */
  kind?: 'speedup' | 'cost'
  floor?: number
  target?: number
}

/**
 * Prints rows of results, each with how it stands against its floor and target.
 *
 * @example
 * printTable('callSync against Extism', [{ name: 'echo, 64 B', ours, peer, floor: 4, target: 10 }])
 */
export function printTable(title: string, rows: Row[]): void {
  const lines = [['', 'ours', 'peer', 'ratio', 'floor', 'target', ''], ...rows.map(cells)]
  const widths = lines[0].map((_, column) => Math.max(...lines.map((line) => line[column].length)))
  const pad = (cell: string, column: number): string =>
    column === 0 || column === widths.length - 1 ? cell.padEnd(widths[column]) : cell.padStart(widths[column])
  console.log(`\n${title}\n${lines.map((line) => `  ${line.map(pad).join('  ')}`.trimEnd()).join('\n')}`)
}

function cells({ name, ours, peer, ratio, kind = 'speedup', floor, target }: Row): string[] {
  if (ours !== undefined && peer !== undefined) ratio ??= kind === 'cost' ? ours / peer : peer / ours
  const meets = (bar: number): boolean => ratio !== undefined && (kind === 'cost' ? ratio <= bar : ratio >= bar)
  let verdict = ''
  if (target !== undefined) verdict = meets(target) ? 'meets the target' : 'short of the target'
  if (floor !== undefined && !meets(floor)) verdict = 'MISSES THE FLOOR'
  const times = (value?: number): string => (value === undefined ? '' : `${value.toFixed(2)}x`)
  return [name, duration(ours), duration(peer), times(ratio), times(floor), times(target), verdict]
}

function duration(microseconds?: number): string {
  if (microseconds === undefined) return ''
  const [scale, unit] = microseconds >= 1e6 ? [1e6, 's'] : microseconds >= 1e3 ? [1e3, 'ms'] : [1, 'µs']
  return `${Number((microseconds / scale).toPrecision(3))} ${unit}`
}
