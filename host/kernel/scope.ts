/** Undoes a registration. */
export type Disposer = () => void

/** All that one plugin has registered, so that stopping it needs no special cases. It can be filled again. */
export class Scope {
  readonly #disposers = new Set<Disposer>()
  readonly #locals = new Map<unknown, unknown>()

  /** Runs `undo` at the end, or earlier through the function that this returns. */
  defer(undo: Disposer): Disposer {
    const once = (): void => {
      if (this.#disposers.delete(once)) undo()
    }
    this.#disposers.add(once)
    return once
  }

  /**
   * What a service keeps for this plugin. It is made at first use, and `create` itself is the key.
   *
   * @example
   * const timers = call.from.scope.local(createTimers)
   */
  local<T>(create: (scope: Scope) => T): T {
    if (!this.#locals.has(create)) this.#locals.set(create, create(this))
    return this.#locals.get(create) as T
  }

  /** Undoes everything, the latest first. One failure does not keep the rest from being undone. */
  dispose(onError: (error: unknown) => void = () => {}): void {
    for (const undo of [...this.#disposers].reverse()) {
      try {
        undo()
      } catch (error) {
        onError(error)
      }
    }
    this.#locals.clear()
  }
}
