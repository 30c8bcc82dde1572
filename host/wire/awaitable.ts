/** A value that is a promise only when it has to wait. One call path serves `call` and `callSync` this way. */
export type Awaitable<T> = T | Promise<T>

/** `value.then(next)`, at once when there is nothing to wait for. */
export function after<T, U>(value: Awaitable<T>, next: (value: T) => Awaitable<U>): Awaitable<U> {
  return value instanceof Promise ? value.then(next) : next(value)
}

/** Runs `work` and hands its value or its error on, at once when there is nothing to wait for. */
export function attempt<T, U>(
  work: () => Awaitable<T>,
  onValue: (value: T) => Awaitable<U>,
  onError: (error: unknown) => Awaitable<U>,
): Awaitable<U> {
  let value: Awaitable<T>
  try {
    value = work()
  } catch (error) {
    return onError(error)
  }
  return value instanceof Promise ? value.then(onValue, onError) : onValue(value)
}

/** Steps that may wait, written as a generator: `const value = yield* wait(awaitable)`. */
export type Steps<T> = Generator<Promise<unknown>, T, unknown>

export function* wait<T>(value: Awaitable<T>): Steps<T> {
  return value instanceof Promise ? ((yield value) as T) : value
}

/** Runs steps like an async function, except that the result is a promise only if one of them waited. */
export function perform<T>(steps: Steps<T>, step = steps.next()): Awaitable<T> {
  if (step.done) return step.value
  return step.value.then(
    (value) => perform(steps, steps.next(value)),
    (error) => perform(steps, steps.throw(error)),
  )
}
