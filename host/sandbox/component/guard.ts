import { Fault } from '../../wire/fault.ts'
import { printable } from '../../wire/printable.ts'
import { clip } from '../../wire/problem.ts'

/** A function of core Wasm. Its i32 arguments arrive signed, and an i64 is a bigint. */
export type CoreFunction = (...args: never[]) => unknown

/** What linking needs of the meter's `Budget`. */
export interface Account {
  link(module: WebAssembly.Module, imports: WebAssembly.Imports): { instance: WebAssembly.Instance; start?: () => void }
  charge(fuel: number): void
  enterAllowance(): void
  leaveAllowance(): void
}

export interface GuardOptions {
  budget: Account
  /** The guest runs under JSPI, so imports that wait may return a promise. */
  suspend: boolean
  /** Records why the guest must end, and ends it with a real trap, which no `catch_all` swallows. */
  fail(error: unknown): never
}

interface Jspi {
  Suspending: new (func: CoreFunction) => CoreFunction
  promising(func: CoreFunction): CoreFunction
}

const jspi = WebAssembly as unknown as Jspi

/**
 * Stands between one plugin instance and the host, in both directions.
 *
 * @example
 * const guard = new Guard({ budget, suspend, fail })
 * const { instance } = budget.link(module, { env: { sleep: guard.import(sleep, true) } })
 * await guard.export(instance.exports.run)()
 */
export class Guard {
  readonly budget: Account
  readonly #suspend: boolean
  readonly #fail: (error: unknown) => never
  #confined = false

  constructor({ budget, suspend, fail }: GuardOptions) {
    this.budget = budget
    this.#suspend = suspend
    this.#fail = fail
  }

  /** `func` as an import. Whatever it throws, or rejects with if it `waits`, goes to `fail`. */
  import(func: CoreFunction, waits = false): CoreFunction {
    const fail = this.#fail
    const suspends = waits && this.#suspend
    const guarded: CoreFunction = (...args) => {
      try {
        if (this.#confined) throw importWhileConfined()
        const result = func(...args)
        return suspends && result instanceof Promise ? result.catch(fail) : result
      } catch (error) {
        return fail(error)
      }
    }
    return suspends ? new jspi.Suspending(guarded) : guarded
  }

  /** A core export as the host calls it: under `suspend` it returns a promise. */
  export<T extends CoreFunction>(func: T): (...args: Parameters<T>) => unknown {
    return this.#suspend ? jspi.promising(func) : func
  }

  /** Runs guest code that cannot be suspended. However many pieces it has, they share one fixed allowance of fuel. */
  allow<T>(work: () => T): T {
    this.budget.enterAllowance()
    try {
      return work()
    } finally {
      this.budget.leaveAllowance()
    }
  }

  /** Makes a core instance and runs its start function. Call it inside an allowance. */
  instantiate(module: WebAssembly.Module, imports: WebAssembly.Imports): WebAssembly.Instance {
    try {
      const { instance, start } = this.budget.link(module, imports)
      start?.()
      return instance
    } catch (cause) {
      if (isSuspendError(cause)) {
        throw new Fault('trap', 'The plugin called an import that may wait from a start function, which cannot wait.')
      }
      if (!(cause instanceof WebAssembly.LinkError)) throw cause
      const reason = printable(clip(cause.message, 300))
      throw new Fault('invalid-plugin', `The plugin's core modules do not fit together: ${reason}. Build it again.`)
    }
  }

  /** Runs `cabi_realloc` or a post-return function, which have a fixed allowance of fuel and may call no import. */
  confine(func: CoreFunction, a?: unknown, b?: number, c?: number, d?: number): unknown {
    this.budget.enterAllowance()
    this.#confined = true
    try {
      return (func as (...args: unknown[]) => unknown)(a, b, c, d)
    } catch (error) {
      // The engine refuses an import that could suspend here, before the check in `import` is reached.
      throw isSuspendError(error) ? importWhileConfined() : error
    } finally {
      this.#confined = false
      this.budget.leaveAllowance()
    }
  }
}

function isSuspendError(error: unknown): boolean {
  return error instanceof Error && error.name === 'SuspendError'
}

function importWhileConfined(): Fault {
  return new Fault(
    'trap',
    'The plugin called an import from cabi_realloc or a post-return function, which may call none.',
  )
}
