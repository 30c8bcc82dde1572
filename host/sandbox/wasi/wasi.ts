import { type Awaitable, attempt, perform, type Steps, wait } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import type { Program } from '../code.ts'
import type { Linked, SavedHandles, ValueBinding } from '../component/binding.ts'
import { crashOf } from '../crash.ts'
import type { Machine } from '../machine.ts'
import { CORE } from './core.ts'
import { Holdings } from './holdings.ts'
import { wasiName } from './names.ts'
import { Output } from './output.ts'
import { type Behaviour, type Func, type Part, type Resource, serviceFault } from './part.ts'
import { socketFunction } from './sockets.ts'

/** All that WASI keeps for a guest between calls, as plain data. */
interface Saved {
  handles: SavedHandles | undefined
  descriptors: (Resource | null)[]
  held: number
}

/**
 * WASI 0.2 for one instance. It has no power of its own: all that it does is a call of the guest's to a service.
 *
 * @example
 * const wasi = new Wasi(machine, [])
 * const program = wasi.host(() => linkPlugin(code, machine, wasi))
 */
export class Wasi {
  readonly machine: Machine
  readonly output: Output = new Output(this)
  readonly holdings: Holdings = new Holdings(this)
  /** The bodies that `http.fetch` has open for this guest. */
  readonly responses: Set<number> = new Set()
  /** A component's resources, once it has been linked. */
  handles: Linked['handles'] | undefined
  /** A core module's resources, by file descriptor. */
  descriptors: (Resource | null)[] = []
  readonly #interfaces: Part['interfaces'] = {}
  readonly #kinds: Record<string, Behaviour> = {}
  #mayWait = false
  #used = false
  #marked = false

  constructor(machine: Machine, parts: Part[]) {
    this.machine = machine
    for (const { interfaces, kinds } of [CORE, ...parts]) {
      Object.assign(this.#interfaces, interfaces)
      Object.assign(this.#kinds, kinds)
    }
  }

  readonly resolve = (interfaceName: string, functionName: string): ValueBinding | undefined => {
    const [from, name] = wasiName(interfaceName, functionName) ?? ['', '']
    if (from.startsWith('sockets/')) return this.bind(socketFunction(name))
    const functions = this.#interfaces[from]
    return functions && Object.hasOwn(functions, name) ? this.bind(functions[name]) : undefined
  }

  readonly drop = (_name: string, resource: unknown): void => {
    this.#kinds[(resource as Resource).kind]?.drop?.(this, resource as never)
  }

  bind(func: Func): ValueBinding {
    const waits = 'steps' in func && func.waits
    const call = (...values: never[]): Awaitable<unknown> => {
      this.#used = true
      // On a thread of its own, a guest can wait anywhere.
      this.#mayWait = waits || !this.machine.suspend
      return 'steps' in func ? perform(func.steps(this, ...values)) : func(this, ...values)
    }
    return { call, waits }
  }

  /** All that the guest has open. */
  resources(): Resource[] {
    const reps = this.handles?.save().flatMap(({ slots }) => slots.map((slot) => slot?.rep)) ?? []
    return [...reps, ...this.descriptors].filter((rep) => rep instanceof Object) as Resource[]
  }

  behaviourOf(resource: Resource): Required<Behaviour> {
    return this.#kinds[resource.kind] as Required<Behaviour>
  }

  /** Calls a service, and waits for it if the function that is running may. */
  call<T>(capability: string, input: unknown = null): Steps<T> {
    return wait(this.machine.call(capability, input, this.#mayWait) as Awaitable<T>)
  }

  /** Calls a service that never waits. */
  ask<T>(capability: string, input: unknown = null): T {
    return this.machine.call(capability, input, false) as T
  }

  /** `ask`, for a function that has no way to fail. It gives undefined in place of a fault. */
  tryAsk<T>(capability: string, input: unknown = null): T | undefined {
    try {
      return this.ask(capability, input)
    } catch (error) {
      return void serviceFault(error)
    }
  }

  /**
   * Links a program and stands around it. Whenever the guest leaves, its unfinished lines are logged, and a crash
   * carries what it wrote to stderr. The program's `mark` need not cover `handles`.
   */
  host(link: () => Program): Program {
    const program = attempt(link, this.#returned, this.#crashed) as Program
    return {
      run: (entry): Awaitable<void> => attempt(() => program.run(entry), this.#returned, this.#crashed),
      mark: (): (() => boolean) => {
        const resets = [this.#mark(), program.mark()]
        return () => resets.every((reset) => reset())
      },
      save: (): unknown => {
        const saved = [this.#copy(), program.save?.()]
        return saved.includes(undefined) || this.resources().some((one) => this.#kinds[one.kind]?.shares)
          ? undefined
          : saved
      },
      load: (saved): void => {
        const [own, programs] = saved as [Saved, unknown]
        program.load?.(programs)
        this.#restore(own)
      },
    }
  }

  /** Why the guest ends, with its panic or its last line of stderr. */
  crash(reason: string, details?: unknown): Fault {
    return new Fault('trap', this.output.explain(reason), { details })
  }

  /** Undefined while a response is being read, since the rest of that is not here. */
  #copy(): Saved | undefined {
    if (this.responses.size > 0) return undefined
    return structuredClone({ handles: this.handles?.save(), descriptors: this.descriptors, held: this.holdings.bytes })
  }

  #restore(saved: Saved): void {
    const { handles, descriptors, held } = structuredClone(saved)
    if (handles) this.handles?.restore(handles)
    this.descriptors = descriptors
    this.holdings.bytes = held
  }

  closeResponse(stream: number): void {
    if (this.responses.delete(stream)) this.tryAsk('http.close', { stream })
  }

  #mark(): () => boolean {
    const saved = this.#copy()
    let changes = this.handles?.changes
    this.#marked = true
    return (): boolean => {
      if (!saved) return false
      if (this.#used || this.handles?.changes !== changes) this.#restore(saved)
      this.#used = false
      changes = this.handles?.changes
      return true
    }
  }

  readonly #returned = <T>(value: T): T => {
    this.#leave(this.#marked)
    return value
  }

  readonly #crashed = (error: unknown): never => {
    const { stopped, exhausted } = this.machine.budget
    if (stopped || exhausted === 'fuel') throw error
    const { message, details } = crashOf(error)
    const failure = error instanceof Fault ? error : this.crash(message, details)
    this.#leave(true)
    throw failure
  }

  #leave(forGood: boolean): void {
    this.output.end()
    if (forGood) for (const stream of this.responses) this.closeResponse(stream)
  }
}
