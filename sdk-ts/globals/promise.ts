// QuickJS runs no promise job inside a synchronous export, and offers no way to ask for it. So the build lowers
// `async` onto this class, whose queue the SDK drains.
import { pending } from '../runtime/pending.ts'

type Settle = (outcome: unknown) => void

let jobs: (() => void)[] = []
const unhandled = new Map<DrainedPromise, unknown>()

export function queueMicrotask(job: () => void): void {
  jobs.push(job)
  pending.work = true
}

/** Runs queued jobs, and those that they queue, until none is left. */
export function runJobs(): void {
  while (jobs.length) {
    const batch = jobs
    jobs = []
    for (let index = 0; index < batch.length; index++) batch[index]()
  }
}

/** Hands over the rejections that nobody has handled. */
export function endJobs(report: (reason: unknown) => void): void {
  if (!unhandled.size) return
  const reasons = [...unhandled.values()]
  unhandled.clear()
  for (const reason of reasons) report(reason)
}

export class DrainedPromise {
  #state: 'pending' | 'fulfilled' | 'rejected' = 'pending'
  #outcome: unknown
  #reactions: (() => void)[] | undefined

  constructor(executor: (resolve: Settle, reject: Settle) => void) {
    if (typeof executor !== 'function') throw new TypeError('A promise needs a function to run')
    this.#run(executor, undefined)
  }

  static resolve(value: unknown): DrainedPromise {
    // biome-ignore lint/complexity/noThisInStatic: a subclass makes its own kind
    return value instanceof DrainedPromise && value.constructor === this ? value : new this((resolve) => resolve(value))
  }

  // biome-ignore lint/suspicious/noThenProperty: this is the promise
  then(onValue?: unknown, onError?: unknown): DrainedPromise {
    return new (this.constructor as typeof DrainedPromise)((resolve, reject) => {
      const react = (): void => {
        const fulfilled = this.#state === 'fulfilled'
        const handler = fulfilled ? onValue : onError
        try {
          if (typeof handler === 'function') resolve(handler(this.#outcome))
          else (fulfilled ? resolve : reject)(this.#outcome)
        } catch (error) {
          reject(error)
        }
      }
      if (this.#state === 'rejected') unhandled.delete(this)
      if (this.#state !== 'pending') queueMicrotask(react)
      else if (this.#reactions) this.#reactions.push(react)
      else this.#reactions = [react]
    })
  }

  /** Calls an executor, or a thenable's `then`, of which only the first answer counts. */
  #run(executor: (resolve: Settle, reject: Settle) => void, self: unknown): void {
    let answered = false
    const resolve: Settle = (value) => {
      if (answered) return
      answered = true
      this.#resolve(value)
    }
    const reject: Settle = (reason) => {
      if (answered) return
      answered = true
      this.#settle('rejected', reason)
    }
    try {
      executor.call(self, resolve, reject)
    } catch (error) {
      reject(error)
    }
  }

  #resolve(value: unknown): void {
    try {
      if (value === this) throw new TypeError('A promise cannot be resolved with itself')
      const isObject = (typeof value === 'object' && value !== null) || typeof value === 'function'
      const then = isObject && (value as PromiseLike<unknown>).then
      if (typeof then === 'function') queueMicrotask(() => this.#run(then, value))
      else this.#settle('fulfilled', value)
    } catch (error) {
      this.#settle('rejected', error)
    }
  }

  #settle(state: 'fulfilled' | 'rejected', outcome: unknown): void {
    this.#state = state
    this.#outcome = outcome
    if (this.#reactions) for (const react of this.#reactions) queueMicrotask(react)
    else if (state === 'rejected') {
      unhandled.set(this, outcome)
      pending.work = true
    }
    this.#reactions = undefined
  }
}

// The engine's own `all`, `any`, `race`, `catch`, `finally` and the rest are written against `this` and `then`.
Object.setPrototypeOf(DrainedPromise, Promise)
Object.setPrototypeOf(DrainedPromise.prototype, Promise.prototype)
Object.defineProperty(DrainedPromise, 'name', { value: 'Promise' })

/** `Array.fromAsync`. The engine's own awaits with the engine's promises, and would never end. */
export async function fromAsync<T>(
  items: AsyncIterable<T> | Iterable<T> | ArrayLike<T>,
  map = (item: T, _index: number): unknown => item,
): Promise<unknown[]> {
  const list: unknown[] = []
  const iterable = Symbol.asyncIterator in Object(items) || Symbol.iterator in Object(items)
  for await (const item of iterable ? (items as AsyncIterable<T>) : Array.from(items as ArrayLike<T>)) {
    list.push(await map(item, list.length))
  }
  return list
}
