import { type Hook, NAMESPACE, Verdict } from './contract.ts'
import { MemoryLimitError, MeterError } from './error.ts'
import { PAGE_BYTES } from './format.ts'
import { additionsOf, layoutOf } from './metered.ts'
import { ALLOWANCE, ELEMENT_BYTES, Price } from './rules.ts'
import { type Snapshot, Store } from './store.ts'
import { Tank } from './tank.ts'

export interface BudgetOptions {
  /** Fuel until the next `begin`. */
  fuel: number
  /** Bytes for all memories and tables together. */
  memory: number
  /** Lets `onSlice` suspend the guest. It needs JSPI, and exports called through `WebAssembly.promising`. */
  suspend?: boolean
  /**
   * Called at the end of each slice of fuel. False stops the guest. A promise suspends it, with `suspend` and outside an
   * allowance. Anywhere else the guest runs on, and a promise of false stops it at a later slice.
   */
  onSlice?: () => boolean | Promise<boolean>
}

export interface Linked {
  instance: WebAssembly.Instance
  /** The module's start function, which has not run yet. */
  start?: () => void
}

/** A growth by this much always fails, and a growth that fails returns it. */
const FAILED_GROWTH = -1
const NO_SLICE_YET = -1

/**
 * The fuel and memory that one or more instances of metered modules draw on. A guest that runs out traps.
 *
 * @example
 * const budget = new Budget({ fuel: 1e9, memory: 64 * 2 ** 20 })
 * const instance = await budget.instantiate(await WebAssembly.compile(meter(bytes)), imports)
 * instance.exports.run()
 * budget.used // { fuel, memory }
 */
export class Budget {
  /**
   * Set from the first `link` until after `adopt`, this says that no code runs in between. `link` gives no start
   * function, since the snapshot has what those did, and `adopt` copies only what differs from a new instance.
   */
  dormant = false
  readonly #tank = new Tank()
  readonly #store = new Store()
  readonly #hooks: Record<Exclude<Hook, 'fillOthers' | 'balanceOfOthers'>, unknown>
  readonly #suspend: boolean
  readonly #onSlice: BudgetOptions['onSlice']
  #trap: (() => never) | undefined
  #memoryLimit = 0
  #calls = 0
  #exhausted: 'fuel' | 'memory' | undefined
  #stopped = false
  #stopReason: unknown
  #decision: Promise<number> | undefined
  #allowances = 0
  /** The fuel used when a slice first ended inside this allowance. Counting from there keeps entering one free. */
  #allowanceStart = NO_SLICE_YET
  #growth = { bytes: 0, fuel: 0, ofTable: false }

  constructor({ fuel, memory, suspend = false, onSlice }: BudgetOptions) {
    this.#suspend = suspend
    this.#onSlice = onSlice
    const wait = (): unknown => this.#decision
    this.#hooks = {
      ...this.#store.hooks,
      ask: (counter: number): number => (this.#tank.topUp(-counter) ? Verdict.proceed : this.#endOfSlice()),
      wait: suspend ? suspending(wait) : wait,
      growMemory: (pages: number): number => this.#mayGrow(pages, PAGE_BYTES, Price.page, false),
      growTable: (elements: number): number => this.#mayGrow(elements, ELEMENT_BYTES, Price.element, true),
      grown: (result: number): number => this.#grown(result),
    }
    this.begin(fuel, memory)
  }

  /** Fuel used since `begin`. It passes the limit by the payment that could not be met. */
  get fuelUsed(): number {
    return this.#tank.used
  }

  /** Bytes of all memories and tables. */
  get memoryUsed(): number {
    return this.#store.bytes
  }

  get used(): { fuel: number; memory: number } {
    return { fuel: this.fuelUsed, memory: this.memoryUsed }
  }

  /** `fuel` once the guest has been stopped for want of it, else `memory` once the limit has refused it any. */
  get exhausted(): 'fuel' | 'memory' | undefined {
    return this.#exhausted
  }

  /** Whether `onSlice` has said no, thrown or rejected since `begin`. */
  get stopped(): boolean {
    return this.#stopped
  }

  /** What `onSlice` threw or rejected with, if that stopped the guest. */
  get stopReason(): unknown {
    return this.#stopReason
  }

  get inAllowance(): boolean {
    return this.#allowances > 0
  }

  /** Starts a call, with new fuel and a clean record. Memory that is in use stays counted. */
  begin(fuel: number, memory: number): void {
    if (!(fuel >= 0 && memory >= 0)) {
      throw new RangeError(`A budget's fuel and memory are numbers from 0 to Infinity, not ${fuel} and ${memory}.`)
    }
    this.#tank.begin(fuel)
    this.#memoryLimit = memory
    this.#calls++
    this.#exhausted = this.#stopReason = undefined
    this.#stopped = false
    this.#allowanceStart = NO_SLICE_YET
  }

  /** Takes fuel for work that the host has done. If it runs out, the guest stops at its next check. */
  charge(fuel: number): void {
    if (!(fuel >= 0 && fuel < Infinity)) throw new RangeError(`A charge is a finite number from 0 up, not ${fuel}.`)
    this.#tank.charge(Math.ceil(fuel))
  }

  /** Ends the guest from inside an import, with a real trap: `catch_all` would swallow anything else. */
  stop(): never {
    this.#trap?.()
    throw new WebAssembly.RuntimeError('unreachable')
  }

  /** Marks the start of guest code that cannot be suspended, and that therefore has a fixed allowance of fuel. */
  enterAllowance(): void {
    this.#allowances++
  }

  leaveAllowance(): void {
    if (--this.#allowances > 0 || this.#allowanceStart === NO_SLICE_YET) return
    this.#allowanceStart = NO_SLICE_YET
    // Otherwise a guest could hold the thread by making every slice end inside an allowance.
    this.#tank.endSlice()
  }

  /** Instantiates a metered module, and runs its start function. */
  async instantiate(module: WebAssembly.Module, imports?: WebAssembly.Imports): Promise<WebAssembly.Instance> {
    const { instance, start } = this.link(module, imports)
    this.enterAllowance()
    try {
      start?.()
    } finally {
      this.leaveAllowance()
    }
    return instance
  }

  /** Instantiates a metered module without running any of it. Throws a `MemoryLimitError` if it does not fit. */
  link(module: WebAssembly.Module, imports: WebAssembly.Imports = {}): Linked {
    const layout = layoutOf(module)
    this.#require(layout.declared)
    const { fill, balance } = this.#tank.counters
    const hooks = { ...this.#hooks, fillOthers: fill, balanceOfOthers: balance }
    const instance = new WebAssembly.Instance(module, Object.create(imports, { [NAMESPACE]: { value: hooks } }))
    const { controls, storage, start } = additionsOf(instance, layout)
    this.#tank.connect(controls)
    this.#trap ??= controls.trap
    this.#store.add(controls, storage)
    // A memory or a table that the host made is only known now.
    this.#require(0)
    return { instance, start: this.dormant ? undefined : start }
  }

  /** Copies every memory and every mutable global. Take it between calls. */
  snapshot(): Snapshot {
    return this.#store.snapshot()
  }

  /** Goes back to a snapshot of this budget. Returns false, and changes nothing, if that is no longer possible. */
  restore(snapshot: Snapshot): boolean {
    return this.#store.restore(snapshot)
  }

  /** Takes on a snapshot from another budget, which had linked the same modules in the same order. */
  adopt(snapshot: Snapshot): void {
    const pages = this.#store.shortfall(snapshot)
    if (!pages) {
      throw new MeterError(
        'The snapshot cannot be adopted: it is of other modules, or a table, a segment or a reference global has changed. Start from the beginning instead.',
      )
    }
    this.#require(pages.reduce((sum, count) => sum + count * PAGE_BYTES, 0))
    this.#store.grow(pages)
    if (this.dormant) this.#store.restoreUnused(snapshot)
    else this.#store.restore(snapshot)
  }

  #fits(bytes: number): boolean {
    if (this.#store.bytes + bytes <= this.#memoryLimit) return true
    this.#exhausted ??= 'memory'
    return false
  }

  #require(bytes: number): void {
    if (!this.#fits(bytes)) throw new MemoryLimitError(this.#store.bytes + bytes, this.#memoryLimit)
  }

  #mayGrow(signedCount: number, bytesEach: number, fuelEach: number, ofTable: boolean): number {
    const count = signedCount >>> 0
    this.#growth = { bytes: count * bytesEach, fuel: count * fuelEach, ofTable }
    return count === 0 || this.#fits(count * bytesEach) ? signedCount : FAILED_GROWTH
  }

  #grown(result: number): number {
    if (result === FAILED_GROWTH) return result
    const { bytes, fuel, ofTable } = this.#growth
    this.#store.bytes += bytes
    this.#tank.charge(fuel)
    if (ofTable && bytes > 0) this.#store.hooks.touch()
    return result
  }

  /** This never throws, since the guest could catch it. */
  #endOfSlice(): number {
    if (this.#tank.overdrawn || this.#pastAllowance()) this.#exhausted = 'fuel'
    if (this.#exhausted === 'fuel' || this.#stopped) return this.#decide(false)
    try {
      const answer = this.#onSlice ? this.#onSlice() : true
      if (!(answer instanceof Promise)) return this.#decide(answer)
      const waits = this.#suspend && !this.inAllowance
      const call = this.#calls
      const settle = (proceed: boolean, reason?: unknown): number =>
        call === this.#calls && (waits || !proceed) ? this.#decide(proceed, reason) : Verdict.stop
      this.#decision = answer.then(settle, (reason) => settle(false, reason))
      return waits ? Verdict.wait : this.#decide(true)
    } catch (reason) {
      return this.#decide(false, reason)
    }
  }

  #decide(proceed: boolean, reason?: unknown): number {
    if (proceed && !this.#stopped) {
      this.#tank.nextSlice()
      return Verdict.proceed
    }
    this.#stopped ||= this.#exhausted !== 'fuel'
    this.#stopReason ??= reason
    this.#tank.endSlice()
    return Verdict.stop
  }

  #pastAllowance(): boolean {
    if (!this.inAllowance) return false
    if (this.#allowanceStart === NO_SLICE_YET) this.#allowanceStart = this.fuelUsed
    return this.fuelUsed - this.#allowanceStart > ALLOWANCE
  }
}

function suspending(func: () => unknown): unknown {
  const { Suspending } = WebAssembly as { Suspending?: new (func: () => unknown) => unknown }
  if (!Suspending) throw new MeterError('This engine has no JSPI, so it cannot suspend a guest. Leave out `suspend`.')
  return new Suspending(func)
}
