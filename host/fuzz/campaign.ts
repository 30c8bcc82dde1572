/** How long to search, and with which choices. */
export interface Campaign {
  seed: number
  /** It ends after this many runs or this many milliseconds, whichever comes first. */
  runs: number
  time: number
  /** Ends it early. What has been found is still reported. */
  signal?: AbortSignal
  /** Told the number of runs and of findings so far. */
  onProgress?(runs: number, findings: number): void
}

/** The numbers of its runs. */
export function* runsOf({ runs, time, signal }: Campaign): Generator<number> {
  const end = performance.now() + time
  for (let run = 0; run < runs && performance.now() < end && !signal?.aborted; run++) yield run
}
