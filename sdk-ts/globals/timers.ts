// However many timers there are, the host is asked for one sleep: until the earliest.
import { begin, type Call, cancel } from '../runtime/calls.ts'
import { log, needHost } from '../runtime/host.ts'
import { pending } from '../runtime/pending.ts'
import { encode } from '../runtime/value.ts'
import { performance } from './clock.ts'

interface Timer {
  id: number
  due: number
  run(): void
  /** The period of an interval. */
  every?: number
}

type Callback = (...args: unknown[]) => void

const live = new Map<number, Timer>()
/** The earliest is first. A timer that was cleared stays until it gets there. */
const queue: Timer[] = []
let lastId = 0
/** Timers up to this time are due. A sleep that has ended counts, even if the clock shows a little less. */
let reached = 0
let alarm: (Call & { due: number }) | undefined

function schedule(timer: Timer, ms: number): number {
  reached = Math.max(reached, performance.now())
  timer.due = reached + ms
  let [low, high] = [0, queue.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if (queue[middle].due <= timer.due) low = middle + 1
    else high = middle
  }
  queue.splice(low, 0, timer)
  live.set(timer.id, timer)
  pending.work = true
  return timer.id
}

function add(callback: Callback, delay: unknown, args: unknown[], repeats: boolean): number {
  needHost('A timer')
  if (typeof callback !== 'function') throw new TypeError('A timer needs a function to call')
  // As in Node. With no delay at all, a loop that polls would keep the calls that it waits for from being made.
  const ms = Math.max(1, Number(delay) | 0)
  return schedule({ id: ++lastId, due: 0, run: () => callback(...args), every: repeats ? ms : undefined }, ms)
}

export function setTimeout(callback: Callback, delay?: number, ...args: unknown[]): number {
  return add(callback, delay, args, false)
}

export function setInterval(callback: Callback, delay?: number, ...args: unknown[]): number {
  return add(callback, delay, args, true)
}

export function clearTimeout(id?: number): void {
  live.delete(Number(id))
}

function earliest(): Timer | undefined {
  while (queue.length && !live.has(queue[0].id)) queue.shift()
  return queue[0]
}

export function hasTimers(): boolean {
  return live.size > 0
}

export function runDueTimer(): boolean {
  const timer = earliest()
  if (!timer || timer.due > reached) return false
  queue.shift()
  if (timer.every) schedule(timer, timer.every)
  else live.delete(timer.id)
  timer.run()
  return true
}

/** Sees to it that a call is outstanding which ends when the earliest timer is due. */
export function setAlarm(onRefused: (fault: unknown) => void): void {
  const due = earliest()?.due
  if (alarm?.due === due) return
  if (alarm) cancel(alarm)
  alarm = undefined
  if (due === undefined) return
  const input = encode({ ms: Math.max(0, Math.ceil(due - performance.now())) })
  const resolve = (): void => {
    reached = Math.max(reached, due)
    alarm = undefined
  }
  alarm = { capability: 'timer.sleep', input, due, resolve, reject: onRefused }
  begin(alarm)
}

export function endTimers(): void {
  if (!reached && !queue.length && !alarm) return
  if ([...live.values()].some(({ every }) => every)) {
    log('warn', 'An interval ends with the call that set it. For one that goes on, use ctx.timer.start.')
  }
  live.clear()
  queue.length = 0
  reached = 0
  alarm = undefined
}
