/** Runs pieces of work one after another. */
export class Turns {
  #last: Promise<unknown> = Promise.resolve()
  #shared: Promise<void> | undefined

  take<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#last.then(work)
    this.#last = result.catch(() => {})
    return result
  }

  /** For work that is the same each time: all who ask before it begins get one run of it. */
  share(work: () => Promise<void>): Promise<void> {
    this.#shared ??= this.take(() => {
      this.#shared = undefined
      return work()
    })
    return this.#shared
  }
}
