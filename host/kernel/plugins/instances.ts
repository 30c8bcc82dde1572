import { type Awaitable, attempt, perform, type Steps, wait } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import { Call } from '../calls/call.ts'
import { Parcel } from '../calls/parcel.ts'
import type { Driver, Instance } from '../driver.ts'
import type { Kernel } from '../kernel.ts'
import { parseLimits } from '../limits.ts'
import type { Disposer } from '../scope.ts'
import { inBackground, now } from '../time.ts'
import type { Release } from './release.ts'

/** The instances of one release: it makes them, runs work on them and retires them. The queue decides how many work. */
export class Instances {
  /** The bytes that they hold together. */
  memory = 0
  count = 0
  lastUsed = 0
  readonly #release: Release
  readonly #kernel: Kernel
  readonly #idle: Instance[] = []
  /** What the one instance saved before it retired. */
  #saved: unknown = null
  #stopIdleTimer: Disposer | undefined

  constructor(release: Release) {
    this.#release = release
    this.#kernel = release.plugin.kernel
  }

  /** Runs a call or an event on an idle instance, or else on a new one. */
  run(call: Call): Awaitable<unknown> {
    const instance = this.#take()
    return instance ? this.#enter(instance, call, true) : perform(this.#runOnNew(call))
  }

  /** Runs one phase on an instance, for `job`, which holds the plugin. */
  *phase(job: Call, name: string, input: unknown = null): Steps<unknown> {
    const instance = this.#take() ?? (yield* this.#spawn(job))
    return yield* wait(this.#enter(instance, this.#phaseCall(job, name, input), true))
  }

  /** Makes the first instance, with the state that another version saved. */
  *start(job: Call, state: unknown): Steps<void> {
    this.#saved = state
    this.#idle.push(yield* this.#spawn(job))
  }

  /** The state of a plugin with one instance, or null. */
  *save(job: Call): Steps<unknown> {
    if (this.#release.manifest.instances !== 'single') return null
    return this.count ? ((yield* this.phase(job, 'save')) ?? null) : this.#saved
  }

  /** Lets each instance stop. One that has retired is woken for it, since it may have state to write out. */
  *stop(job: Call): Steps<void> {
    for (let left = this.#saved === null ? this.count : 1; left > 0; left--) {
      try {
        const instance = this.#idle.pop() ?? (yield* this.#spawn(job))
        try {
          yield* wait(this.#enter(instance, this.#phaseCall(job, 'stop', null), false))
        } finally {
          this.#dispose(instance)
        }
      } catch (error) {
        this.#kernel.warn(this.#release.name, `It failed to stop: ${Fault.from(error).message}`)
      }
    }
    this.#saved = null
  }

  /** Drops the idle instances without a word to them. */
  clear(): void {
    for (const instance of this.#idle.splice(0)) this.#dispose(instance)
  }

  /** The same, and what one of them saved goes too. */
  forget(): void {
    this.#saved = null
    this.clear()
  }

  /** Frees what is idle, unless that would lose state. */
  async retire(): Promise<void> {
    const { plugin, manifest, trusted } = this.#release
    if (trusted) return
    if (manifest.instances !== 'single') return this.clear()
    await plugin.whenIdle((job) => this.#hibernate(job))?.catch(() => {})
  }

  *#hibernate(job: Call): Steps<void> {
    this.#saved = yield* this.save(job)
    if (this.#saved !== null) this.clear()
  }

  /** A trusted plugin's one instance serves every call at once. */
  #take(): Instance | undefined {
    return this.#release.trusted ? this.#idle[0] : this.#idle.pop()
  }

  *#runOnNew(call: Call): Steps<unknown> {
    yield* wait(this.#release.plugin.supervisor.beforeRestart(call))
    const instance = yield* this.#spawn(call)
    if (!call.stopped) return yield* wait(this.#enter(instance, call, true))
    this.#idle.push(instance)
    throw call.stopped
  }

  *#spawn(job: Call): Steps<Instance> {
    const { plugin, config, driver, name } = this.#release
    const budget = this.#kernel.memory
    if (budget.isSpent && !job.sync) yield* wait(budget.reclaim())
    if (budget.isSpent && !this.#release.trusted) throw budget.refusal(name)
    const instance = yield* wait((driver as Driver).instantiate())
    if (this.count++ === 0) budget.holders.add(this)
    try {
      yield* wait(this.#enter(instance, this.#phaseCall(job, 'init', config.value), false))
      if (plugin.state === 'starting') plugin.announce('initialized')
      if (this.#saved !== null) yield* wait(this.#enter(instance, this.#phaseCall(job, 'restore', this.#saved), false))
      yield* wait(this.#enter(instance, this.#phaseCall(job, 'start', null), false))
    } catch (error) {
      this.#dispose(instance)
      throw error
    }
    this.#saved = null
    this.lastUsed = now()
    this.#watchIdleness(this.#release.limits.idle)
    return instance
  }

  /** A phase is the plugin's own work: it sees nothing of the call that made it necessary, and outlasts it. */
  #phaseCall(job: Call, name: string, input: unknown): Call {
    const call = new Call('lifecycle', name, new Parcel(input))
    call.cause = job.cause
    job.awaiting = [call]
    return call
  }

  #enter(instance: Instance, call: Call, giveBack: boolean): Awaitable<unknown> {
    const release = this.#release
    const { memory } = instance
    const { ownFuel } = call
    const start = now()
    const leave = (fault?: Fault): void => {
      const end = now()
      call.leave()
      call.memory = instance.memory
      this.#resize(instance.memory - memory)
      if (call.kind !== 'lifecycle') this.lastUsed = end
      if (giveBack && instance.state !== 'ready') this.#dispose(instance)
      else if (giveBack && !release.trusted) this.#idle.push(instance)
      release.plugin.ran(call, call.ownFuel - ownFuel, end - start, instance.state === 'crashed' ? fault : undefined)
    }
    return attempt(
      () => {
        call.to = release
        call.limits = call.options.limits ? { ...release.limits, ...parseLimits(call.options.limits) } : release.limits
        call.deadline = start + call.limits.timeout
        call.shielded = release.manifest.instances === 'single' && !release.trusted
        return instance.run(call)
      },
      (output) => {
        leave()
        return output
      },
      (error) => {
        leave(Fault.from(error))
        throw error
      },
    )
  }

  #resize(bytes: number): void {
    if (bytes === 0) return
    const budget = this.#kernel.memory
    this.memory += bytes
    budget.used += bytes
    if (bytes > 0 && budget.isSpent) inBackground(0, () => budget.reclaim())
  }

  #dispose(instance: Instance): void {
    this.#resize(-instance.memory)
    instance.dispose()
    if (--this.count > 0) return
    this.#kernel.memory.holders.delete(this)
    this.#stopIdleTimer?.()
    this.#stopIdleTimer = undefined
  }

  #watchIdleness(ms: number): void {
    const { idle } = this.#release.limits
    if (idle === Infinity || this.#stopIdleTimer || this.count === 0) return
    this.#stopIdleTimer = inBackground(ms, async () => {
      const left = this.lastUsed + idle - now()
      if (left <= 0) await this.retire()
      this.#stopIdleTimer = undefined
      // One that is busy, or cannot save, is not asked again at once.
      this.#watchIdleness(left > 0 ? left : Math.max(idle, 100))
    })
  }
}
