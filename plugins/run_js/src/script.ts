import { DRIVE, lower } from './lower.ts'

type Body = (...args: unknown[]) => Generator
type Callback = (...args: unknown[]) => void

/** How often a script that has ended is checked for timers that it left running. */
const POLL_MS = 10

const { setTimeout, setInterval, clearTimeout } = globalThis
const timers = new Set<unknown>()
/** What was thrown with nothing to catch it, by the promise or the timer that it came from. */
const uncaught = new Map<unknown, unknown>()

function drive(body: Body, self?: unknown, args: unknown[] = []): Promise<unknown> {
  let isHeard = false
  const result = (async (): Promise<unknown> => {
    const steps = body.apply(self, args)
    let step = steps.next()
    while (!step.done) {
      step = await Promise.resolve(step.value).then(
        (value) => steps.next(value),
        (error) => steps.throw(error),
      )
    }
    return step.value
  })()
  result.catch((error) => isHeard || uncaught.set(result, error))
  const then = result.then.bind(result)
  return Object.assign(result, {
    // biome-ignore lint/suspicious/noThenProperty: it is a promise, and this shows whether anything waits for it
    then(...handlers: Parameters<typeof then>): Promise<unknown> {
      isHeard = true
      uncaught.delete(result)
      return then(...handlers)
    },
  })
}

const tracked =
  (start: (callback: () => void, ms?: number) => unknown) =>
  (callback: Callback, ms?: number, ...args: unknown[]): unknown => {
    const id = start(() => {
      if (start === setTimeout) timers.delete(id)
      try {
        callback(...args)
      } catch (error) {
        uncaught.set(callback, error)
      }
    }, ms)
    timers.add(id)
    return id
  }

function clear(id: number): void {
  timers.delete(id)
  clearTimeout(id)
}

/** The value of a script's last expression, once its promises and timers have run, as they would have in Node. */
export async function runScript(code: string): Promise<unknown> {
  Object.assign(globalThis, {
    [DRIVE]: Object.assign(drive, { pass: (value: unknown): unknown => value }),
    setTimeout: tracked(setTimeout),
    setInterval: tracked(setInterval),
    clearTimeout: clear,
    clearInterval: clear,
  })
  // biome-ignore lint/security/noGlobalEval: the guest is the sandbox, and it is reset after each call
  const value = await globalThis.eval(lower(code))
  do {
    await new Promise((resolve) => setTimeout(resolve, timers.size ? POLL_MS : 0))
    for (const error of uncaught.values()) throw error
  } while (timers.size)
  return value
}
