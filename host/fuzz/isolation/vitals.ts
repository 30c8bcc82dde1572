// The health of the process. Time is the processor's and never the clock's, so a busy machine causes no finding.
import { getHeapStatistics } from 'node:v8'
import { formatSize } from '../../wire/units.ts'
import { insist } from './breach.ts'

/** What may be live between cases. The fuzzer and its tools take under a quarter of it. */
const MAX_LIVE_BYTES = 512 * 2 ** 20

/** Before Node 23.9 only the whole process can be timed, and its other threads count too. */
const threadUsage = (process as { threadCpuUsage?: () => NodeJS.CpuUsage }).threadCpuUsage
const MAX_HOLD_MS = threadUsage ? 1000 : 3000
const TICK_MS = 10

const BUILT_INS = [Object, Array, Function, String, Promise, Map, Error, Date, Uint8Array]

function cpuTime(): number {
  const { user, system } = threadUsage?.() ?? process.cpuUsage()
  return (user + system) / 1000
}

/** Does the work, and insists that it never holds the event loop for long. */
export async function promptly<T>(work: () => Promise<T>): Promise<T> {
  let last = cpuTime()
  let longest = 0
  const tick = (): void => {
    const now = cpuTime()
    longest = Math.max(longest, now - last)
    last = now
  }
  const timer = setInterval(tick, TICK_MS)
  const result = await work().finally(() => clearInterval(timer))
  tick()
  insist(longest < MAX_HOLD_MS, `The event loop was held for ${Math.round(longest)} ms of the processor's time.`)
  return result
}

function membersOf({ prototype }: { prototype: object }): unknown[] {
  const members = [Object.getPrototypeOf(prototype)]
  for (const key of Reflect.ownKeys(prototype)) {
    const { value, get } = Object.getOwnPropertyDescriptor(prototype, key) as PropertyDescriptor
    members.push(key, get ?? value)
  }
  return members
}

function liveBytes(): number {
  const { used_heap_size, external_memory } = getHeapStatistics()
  return used_heap_size + external_memory
}

/** Gives a check that no prototype has changed since now, and that memory is within bounds. */
export function watchVitals(): () => void {
  const original = BUILT_INS.map(membersOf)
  return () => {
    for (const [index, builtIn] of BUILT_INS.entries()) {
      const [before, now] = [original[index], membersOf(builtIn)]
      const isSame = now.length === before.length && now.every((member, at) => member === before[at])
      insist(isSame, `${builtIn.name}.prototype has changed.`)
    }
    // The memory of a guest is let go one collection after the guest is.
    for (let round = 0; round < 3; round++) {
      if (liveBytes() < MAX_LIVE_BYTES) return
      globalThis.gc?.()
    }
    insist(liveBytes() < MAX_LIVE_BYTES, `The host holds ${formatSize(liveBytes())} between cases.`)
  }
}
