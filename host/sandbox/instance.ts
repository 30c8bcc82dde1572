import type { Call } from '../kernel/calls/call.ts'
import { limitReached, whereIn } from '../kernel/calls/faults.ts'
import type { Instance } from '../kernel/driver.ts'
import type { Release } from '../kernel/plugins/release.ts'
import type { Disposer } from '../kernel/scope.ts'
import { now, pause } from '../kernel/time.ts'
import { type Awaitable, after } from '../wire/awaitable.ts'
import { decode } from '../wire/codec.ts'
import { Fault, type FaultCode, type FaultData } from '../wire/fault.ts'
import type { Answer, Exit, Guest, GuestFault, Request, Result, World } from './boundary.ts'
import { Exchange } from './exchange.ts'
import type { SandboxDriver } from './sandbox.ts'

/** A guest as the kernel sees it, and the kernel as that guest sees it. */
export class SandboxInstance implements Instance, World {
  state: Instance['state'] = 'ready'
  memory = 0
  readonly #guest: Guest
  readonly #driver: SandboxDriver
  readonly #release: Release
  readonly #exchange: Exchange
  #call!: Call
  #output: unknown
  #failure: Fault | undefined
  #calleeFuel = 0

  constructor(guest: Guest, driver: SandboxDriver, release: Release) {
    this.#guest = guest
    this.#driver = driver
    this.#release = release
    this.#exchange = new Exchange(release)
  }

  get call(): Call {
    return this.#call
  }

  run(call: Call): Awaitable<unknown> {
    const { kind, parcel, limits = this.#release.limits } = call
    const json = this.#driver.prefersJson
    const entry = {
      kind,
      name: call.offer ? call.offer.capability.id : call.capability,
      // In the same form for every instance, though only the first has to be asked which it prefers.
      input: parcel.encoded(json && !isInit(call)),
      meta: kind === 'event' ? call.cause?.meta.encoded(json) : undefined,
      fuel: limits.fuel,
      memory: limits.memory,
    }
    this.#call = call
    this.#calleeFuel = 0
    return after(this.#guest.enter(entry, this), this.#left)
  }

  dispose(): void {
    this.#guest.dispose()
  }

  ask(request: Request): Awaitable<Answer> {
    return after(this.#exchange.answer(request, this.#call), this.#collected)
  }

  poll(): Awaitable<boolean> {
    const call = this.#call
    const time = now()
    if (!call.live(time)) return false
    return (this.#driver.placement === 'inline' && pause(time)?.then(() => call.live())) || true
  }

  take({ value, fault }: Result): void {
    try {
      if (fault) this.#failure = failureOf(fault, this.#driver.kind !== 'plugin')
      else this.#output = value === undefined ? null : decode(value, 'output')
      if (isInit(this.#call)) this.#driver.prefersJson = typeof value === 'string'
    } catch (error) {
      this.#failure = Fault.from(error, 'invalid-output')
    }
  }

  takeValue(value: unknown): void {
    this.#output = value ?? null
  }

  watch(onStop: () => void): Disposer {
    return this.#call.watch(onStop)
  }

  readonly #collected = (answer: Answer): Answer => {
    this.#calleeFuel += answer.fuel
    return answer
  }

  readonly #left = (exit: Exit): unknown => {
    const call = this.#call
    const output = this.#output
    const failure = this.#failure
    this.#output = this.#failure = undefined
    this.#exchange.end()
    this.memory = exit.memory
    call.fuel += exit.fuel
    call.ownFuel += Math.max(0, exit.fuel - this.#calleeFuel)
    if (exit.end !== 'returned' && exit.end !== 'spent') {
      this.state = 'crashed'
      throw this.#faultOf(exit)
    }
    if (exit.end === 'spent') this.state = 'spent'
    const { name, plugin } = this.#release
    if (call.lastWords) plugin.kernel.log({ plugin: name, level: 'fatal', message: call.lastWords })
    if (failure) throw failure
    return output
  }

  #faultOf({ end, fault, fuel }: Exit): Fault {
    const call = this.#call
    const { name } = this.#release
    if (end === 'stopped' && call.stopped) return call.stopped
    if (end === 'memory') return limitReached('memory', call)
    if (end === 'fuel') return fuel > (call.limits?.fuel ?? 0) ? limitReached('fuel', call) : pastAllowance(name)
    const { code, message, details } = fault as FaultData
    if (code === 'invalid-plugin') return new Fault(code, `${name}: ${message}`, { details })
    return new Fault(code, `${name} crashed ${whereIn(call)}: ${call.lastWords ?? message}`, { details })
  }
}

const isInit = ({ kind, capability }: Call): boolean => kind === 'lifecycle' && capability === 'init'

/** What the linker of a component or of an Extism plugin may refuse a call with. Their guests give no codes. */
const REFUSALS = ['not-found', 'invalid-input', 'invalid-output', 'too-large']

/** Whatever code a guest gives stays inside `details`, so that it cannot pass for one of the host's. */
function failureOf(fault: GuestFault, byLinker: boolean): Fault {
  const { code, message, details, transient } = fault
  if (byLinker && REFUSALS.includes(code)) {
    return new Fault(code as FaultCode, message, { details: details && decode(details, 'output') })
  }
  const own = details === undefined ? { code } : { code, details: decode(details, 'output') }
  return new Fault('failed', message || 'The plugin failed, and gave no message.', { details: own, transient })
}

function pastAllowance(plugin: string): Fault {
  return new Fault(
    'out-of-fuel',
    `${plugin} ran out of fuel in a start function, cabi_realloc or a post-return function.\n` +
      'Those cannot be interrupted, so their allowance is fixed. Move the work into the start phase.',
    { details: { plugin, limit: 'allowance' } },
  )
}
