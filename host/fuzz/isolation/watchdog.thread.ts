// Ends the process that runs the cases when one of them will not end, or takes too much memory on its way.
import { writeFileSync } from 'node:fs'
import { workerData } from 'node:worker_threads'
import { formatSize } from '../../wire/units.ts'

const TICK_MS = 100
const MAX_CPU_SECONDS = 15
/** For a case that waits and burns nothing. Ticks, unlike the clock, are slow too when the machine is busy. */
const MAX_TICKS = 1800
const MAX_RESIDENT_BYTES = 2 * 2 ** 30

const { begun, verdict } = workerData as { begun: Int32Array; verdict: string }

function end(reason: string): void {
  writeFileSync(verdict, reason)
  process.kill(process.pid, 'SIGKILL')
}

let current = { number: 0, usage: process.cpuUsage(), ticks: 0 }
setInterval(() => {
  const number = Atomics.load(begun, 0)
  if (number !== current.number) current = { number, usage: process.cpuUsage(), ticks: 0 }
  const { user, system } = process.cpuUsage(current.usage)
  if (user + system > MAX_CPU_SECONDS * 1e6) end(`It had not ended after ${MAX_CPU_SECONDS} s of the processor's time.`)
  if (++current.ticks > MAX_TICKS) end('It waits for something that does not come.')
  if (process.memoryUsage.rss() > MAX_RESIDENT_BYTES) end(`The process grew past ${formatSize(MAX_RESIDENT_BYTES)}.`)
}, TICK_MS)
