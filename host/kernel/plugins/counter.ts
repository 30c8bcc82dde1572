import type { Fault, FaultCode } from '../../wire/fault.ts'

/** The upper bounds of the latency histogram, in milliseconds. One more bucket takes all that is slower. */
export const LATENCY_BUCKETS_MS = [0.01, 0.1, 1, 5, 25, 100, 500, 2500, 10_000]

export interface CounterStats {
  calls: number
  faults: number
  faultsByCode: Partial<Record<FaultCode, number>>
  /** The plugin's own, without that of the plugins that it called. */
  fuel: number
  /** The time spent running, with a count for each of `LATENCY_BUCKETS_MS`. */
  latency: { count: number; totalMs: number; maxMs: number; buckets: number[] }
}

/** Counts the calls to one capability, or the events or phases of one plugin. */
export class Counter implements CounterStats {
  calls = 0
  faults = 0
  readonly faultsByCode: CounterStats['faultsByCode'] = {}
  fuel = 0
  readonly latency = { count: 0, totalMs: 0, maxMs: 0, buckets: [...LATENCY_BUCKETS_MS.map(() => 0), 0] }

  ended(fault?: Fault): void {
    this.calls++
    if (!fault) return
    this.faults++
    this.faultsByCode[fault.code] = (this.faultsByCode[fault.code] ?? 0) + 1
  }

  ran(fuel: number, ms: number): void {
    const { latency } = this
    let bucket = 0
    while (bucket < LATENCY_BUCKETS_MS.length && ms > LATENCY_BUCKETS_MS[bucket]) bucket++
    latency.buckets[bucket]++
    latency.count++
    latency.totalMs += ms
    if (ms > latency.maxMs) latency.maxMs = ms
    this.fuel += fuel
  }

  /** A copy of the sum, as plain data. */
  static total(counters: Iterable<Counter>): CounterStats {
    const sum = { ...new Counter() }
    for (const { calls, faults, faultsByCode, fuel, latency } of counters) {
      sum.calls += calls
      sum.faults += faults
      sum.fuel += fuel
      for (const [code, count] of Object.entries(faultsByCode) as [FaultCode, number][]) {
        sum.faultsByCode[code] = (sum.faultsByCode[code] ?? 0) + count
      }
      sum.latency.count += latency.count
      sum.latency.totalMs += latency.totalMs
      sum.latency.maxMs = Math.max(sum.latency.maxMs, latency.maxMs)
      for (const [bucket, count] of latency.buckets.entries()) sum.latency.buckets[bucket] += count
    }
    return sum
  }
}
