import type { Placement } from '../kernel/driver.ts'
import { Budget } from '../meter/budget.ts'
import { type Awaitable, after, attempt } from '../wire/awaitable.ts'
import { decode, type Encoded, encode } from '../wire/codec.ts'
import { Fault, type FaultCode } from '../wire/fault.ts'
import type { Answer, Entry, Exit, Guest, GuestState, Request, Result, World } from './boundary.ts'
import type { Code, Linker, Program } from './code.ts'
import { crashOf } from './crash.ts'
import type { ExtismSettings } from './kinds/pdk/abi.ts'

/** What the host's work costs a guest. Each is about what the guest could have run in the same time. */
const HostPrice = { call: 5000, byte: 2, fault: 50_000 } as const

export interface MachineSettings {
  placement: Placement
  /** Every entry after `start` is undone. */
  perCall: boolean
  extism?: ExtismSettings
}

/** One instance with its budget, on the thread where it runs. */
export class Machine implements Guest {
  /** That of the current program, which a linker may keep. */
  budget: Budget
  readonly settings: MachineSettings
  /** It runs under JSPI, so its imports may return promises. */
  readonly suspend: boolean
  readonly #code: Code
  readonly #link: Linker
  #program: Program | undefined
  #reset: (() => boolean) | undefined
  /** The state that `#reset` goes back to, if new core instances can take it on. */
  #origin: GuestState | undefined
  #entry!: Entry
  #world!: World
  #stopped = false
  #failure: unknown

  constructor(code: Code, link: Linker, settings: MachineSettings) {
    this.#code = code
    this.#link = link
    this.settings = settings
    this.suspend = settings.placement === 'inline'
    this.budget = this.#newBudget()
  }

  enter(entry: Entry, world: World): Awaitable<Exit> {
    this.#entry = entry
    this.#world = world
    return attempt(this.#run, this.#returned, this.#ended)
  }

  save(): GuestState | undefined {
    if (this.#origin) return this.#origin
    const program = this.#program?.save?.()
    const snapshot = program === undefined ? undefined : this.budget.snapshot()
    return snapshot?.adoptable ? { snapshot, program, resets: !!this.#reset } : undefined
  }

  dispose(): void {
    this.#program = this.#reset = this.#origin = undefined
  }

  /** Asks the host, and charges for it. The answer is a promise only if `mayWait`, and the guest can be suspended. */
  ask(op: Request['op'], name: string, input: Encoded, mayWait: boolean, ticket = 0): Awaitable<Answer> {
    this.#charge(HostPrice.call + HostPrice.byte * (name.length + input.length))
    const sync = !mayWait || this.settings.placement === 'sync' || this.budget.inAllowance
    return after(this.#world.ask({ op, name, input, ticket, sync }), this.#answered)
  }

  /** `ask` for adapters that work on values, such as WASI. A failure is thrown as the Fault that the service gave. */
  call(capability: string, input: unknown, mayWait: boolean): Awaitable<unknown> {
    return after(this.ask('call', capability, encode(input, 'input'), mayWait), unwrap)
  }

  take(result: Result): void {
    this.#world.take(result)
  }

  /** `take`, for an adapter that has lifted the output already. */
  takeValue(value: unknown): void {
    const world = this.#world
    if (world.takeValue) world.takeValue(value)
    else world.take({ value: encode(value, 'output') })
  }

  /** Ends the guest from inside an import, with a trap that it cannot catch. */
  readonly fail = (error: unknown): never => {
    this.#failure ??= error
    return this.budget.stop()
  }

  #newBudget(): Budget {
    const onSlice = (): Awaitable<boolean> => {
      const { stopAt } = this.#entry
      return stopAt === undefined ? this.#world.poll() : this.budget.fuelUsed < stopAt
    }
    return new Budget({ fuel: 0, memory: 0, suspend: this.suspend, onSlice })
  }

  readonly #answered = (answer: Answer): Answer => {
    if (answer.stop) {
      this.#stopped = true
      this.budget.stop()
    }
    this.#charge(answer.fuel + HostPrice.byte * (answer.value?.length ?? 0) + (answer.fault ? HostPrice.fault : 0))
    return answer
  }

  #charge(fuel: number): void {
    this.budget.charge(fuel)
    if (this.budget.fuelUsed > this.#entry.fuel) this.budget.stop()
  }

  // The first entry links the guest too, so that start functions have a budget and a world like any other code.
  readonly #run = (): Awaitable<void> => {
    const entry = this.#entry
    const state = this.#program ? undefined : (entry.resume ?? this.#origin)
    if (state) this.#resume(state)
    this.budget.begin(entry.fuel, entry.memory)
    this.#program ??= this.#link(this.#code, this)
    return this.#program.run(entry)
  }

  readonly #returned = (): Exit => {
    const exit = this.#exit('returned')
    if (this.#reset?.() === false) {
      // A memory cannot shrink, and hiding its growth would let one call signal to the next. So the program goes.
      this.#program = this.#reset = undefined
      this.budget = this.#newBudget()
      if (!this.#origin) exit.end = 'spent'
    }
    const { kind, name } = this.#entry
    if (this.settings.perCall && kind === 'lifecycle' && name === 'start') this.#mark(this.budget.snapshot())
    return exit
  }

  #mark(snapshot: GuestState['snapshot']): void {
    const resetProgram = (this.#program as Program).mark()
    const program = snapshot.adoptable ? this.#program?.save?.() : undefined
    if (program !== undefined) this.#origin ??= { snapshot, program, resets: true }
    this.#reset = (): boolean => resetProgram() && this.budget.restore(snapshot)
  }

  #resume({ snapshot, program, resets }: GuestState): void {
    // Its memory was within the limit of an earlier entry, which may have been higher than this one's.
    this.budget.begin(0, Infinity)
    this.budget.dormant = true
    this.#program = this.#link(this.#code, this)
    this.budget.adopt(snapshot)
    this.budget.dormant = false
    this.#program.load?.(program)
    if (resets) this.#mark(snapshot)
  }

  readonly #ended = (error: unknown): Exit => {
    const { exhausted, stopped, fuelUsed } = this.budget
    if (this.#stopped || stopped) return this.#exit('stopped')
    if (exhausted === 'fuel' || fuelUsed > this.#entry.fuel) return this.#exit('fuel')
    if (exhausted === 'memory') return this.#exit('memory')
    return { ...this.#exit('crashed'), fault: crashOf(this.#failure ?? error) }
  }

  #exit(end: Exit['end']): Exit {
    return { end, fault: undefined, fuel: this.budget.fuelUsed, memory: this.budget.memoryUsed }
  }
}

/** The value in an answer, or else its fault, thrown. */
export function unwrap({ value, fault }: Answer): unknown {
  if (!fault) return value === undefined ? null : decode(value, 'output')
  const { code, message, details, transient } = fault
  throw new Fault(code as FaultCode, message, { details: details && decode(details, 'output'), transient })
}
