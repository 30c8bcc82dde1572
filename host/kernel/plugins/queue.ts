import { type Awaitable, attempt } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import type { Call } from '../calls/call.ts'
import { breakDeadlock, deadlock } from '../calls/deadlock.ts'
import { cannotWait } from '../calls/faults.ts'
import { now, pause } from '../time.ts'

/** The inputs of the calls that wait for one plugin. */
const MAX_WAITING_BYTES = 64 * 2 ** 20

interface Waiter {
  call: Call
  since: number
  start(): void
}

/** Lets a plugin's work run in order, so much at a time. Work on its lifecycle runs alone. */
export class Queue {
  readonly running: Call[] = []
  /** How many may run at once, and how many calls may wait. */
  capacity = 1
  limit = Infinity
  readonly #plugin: string
  readonly #waiting: Waiter[] = []
  #bytes = 0
  #pumping = false

  constructor(plugin: string) {
    this.#plugin = plugin
  }

  get depth(): number {
    return this.#waiting.length
  }

  /** How long the first in line has waited. */
  get lagMs(): number {
    return this.#waiting.length ? now() - this.#waiting[0].since : 0
  }

  admit<T>(call: Call, work: (call: Call) => Awaitable<T>): Awaitable<T> {
    // A call from inside a running one may pass the line, which is waiting for that one to end.
    if (this.#hasRoom(call) && (this.#waiting.length === 0 || this.#isInner(call))) return this.#run(call, work)
    if (call.sync) throw this.#isInner(call) ? deadlock(call, this.running) : cannotWait(call)
    const { size } = call.parcel
    if (call.kind === 'call' && (this.#waiting.length >= this.limit || this.#bytes + size > MAX_WAITING_BYTES)) {
      throw this.#overloaded()
    }
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.#bytes -= size
        call.queue = undefined
      }
      const start = (): void => {
        leave()
        unwatch()
        attempt(() => this.#run(call, work), resolve, reject)
      }
      const waiter = { call, since: now(), start }
      this.#waiting.push(waiter)
      this.#bytes += size
      call.queue = this
      const unwatch = call.watch((fault) => {
        leave()
        this.#waiting.splice(this.#waiting.indexOf(waiter), 1)
        reject(fault)
        this.pump()
      })
      if (call.parent) breakDeadlock(call)
    })
  }

  /** Starts what now has room. It does so on a stack of its own, and gives the event loop its turns. */
  pump(): void {
    if (this.#waiting.length === 0 || this.#pumping) return
    this.#pumping = true
    void this.#startWaiters()
  }

  /** Ends every call and event that waits or runs. */
  abort(fault: () => Fault): void {
    for (const call of [...this.#waiting.map(({ call }) => call), ...this.running]) {
      if (call.kind !== 'lifecycle') call.stop(fault())
    }
  }

  async #startWaiters(): Promise<void> {
    const ready = (): boolean => this.#waiting.length > 0 && this.#hasRoom(this.#waiting[0].call)
    do {
      await pause()
      if (ready()) this.#waiting.shift()?.start()
    } while (ready())
    this.#pumping = false
  }

  #run<T>(call: Call, work: (call: Call) => Awaitable<T>): Awaitable<T> {
    this.running.push(call)
    let result: Awaitable<T>
    try {
      result = work(call)
    } catch (error) {
      this.#release(call)
      throw error
    }
    if (result instanceof Promise) {
      // Beside the caller's own handlers and ahead of them, so that it adds no step to the answer's way back.
      const release = (): void => this.#release(call)
      result.then(release, release)
    } else this.#release(call)
    return result
  }

  #release(call: Call): void {
    const last = this.running.pop() as Call
    if (last !== call) this.running[this.running.indexOf(call)] = last
    this.pump()
  }

  #hasRoom({ kind }: Call): boolean {
    const { running } = this
    if (running.length === 0) return true
    return running.length < this.capacity && kind !== 'lifecycle' && running[0].kind !== 'lifecycle'
  }

  #isInner({ parent }: Call): boolean {
    return !!parent && (this.running.includes(parent) || this.#isInner(parent))
  }

  #overloaded(): Fault {
    const full =
      this.#waiting.length >= this.limit ? `${this.limit} calls` : `${MAX_WAITING_BYTES / 2 ** 20} MiB of input`
    const advice = 'Try again later, or raise limits.queue or limits.concurrency.'
    return new Fault('overloaded', `${this.#plugin} already has ${full} waiting.\n${advice}`, { transient: true })
  }
}
