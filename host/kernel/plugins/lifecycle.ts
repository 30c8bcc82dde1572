import { type Steps, wait } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import type { Call } from '../calls/call.ts'
import type { LoadOptions, Package } from '../driver.ts'
import { LAST_EVENTS_MS } from '../events/listener.ts'
import { atMost, realClock } from '../time.ts'
import { checkDependencies, checkDependents } from './dependencies.ts'
import type { Plugin } from './plugin.ts'
import { Release } from './release.ts'

/** How long stopping waits for the work that a plugin has accepted. Past the default timeout, so one call always ends. */
const GRACE_MS = 30_000

/** Starts, stops, swaps and configures one plugin. Each step has the plugin to itself, so none meets a call. */
export class Lifecycle {
  /** Its release has started, and has not yet been stopped. */
  isUp = false
  readonly #plugin: Plugin
  /** It is down only because a dependency is, and will come back with it. */
  #follows = false
  #latest: Promise<unknown> | undefined

  constructor(plugin: Plugin) {
    this.#plugin = plugin
  }

  async start(): Promise<void> {
    const plugin = this.#plugin
    await this.#inTurn(() => {
      if (plugin.state === 'unloaded') throw plugin.unavailable()
      if (!plugin.accepting) this.#reset()
      return this.#ready()
    })
    await this.resumeDependents()
  }

  /** Brings back the plugins that were waiting for this one. One that fails says so itself. */
  async resumeDependents(): Promise<void> {
    for (const dependent of this.#plugin.kernel.plugins.dependentsOf(this.#plugin)) {
      if (dependent.lifecycle.#follows) await dependent.lifecycle.start().catch(() => {})
    }
  }

  stop({ follows = false } = {}): Promise<void> {
    const plugin = this.#plugin
    return this.#inTurn(async () => {
      this.#follows = follows && (this.#follows || plugin.accepting)
      if (!plugin.accepting) return follows ? undefined : this.#leave()
      // Those go first, and may still call this plugin while they stop.
      const running = (): Plugin[] =>
        plugin.kernel.plugins.dependentsOf(plugin).filter(({ accepting, state }) => accepting || state === 'stopping')
      for (let dependents = running(); dependents.length; dependents = running()) {
        for (const dependent of dependents.reverse()) await dependent.lifecycle.stop({ follows: true })
      }
      plugin.state = 'stopping'
      plugin.inbox.close({ keepHooks: follows })
      await this.#deliverLastEvents()
      const cancel = realClock.after(GRACE_MS, () => plugin.queue.abort(() => plugin.unavailable()))
      await plugin.exclusively((job) => this.#bringDown(job, plugin.release)).finally(cancel)
      if (!follows) this.#leave()
      this.isUp = false
      plugin.state = 'stopped'
      plugin.announce('stopped')
    })
  }

  /** New instances with no state, while calls wait. `parent` is a call that waits for this. */
  restart(parent?: Call): Promise<void> {
    const plugin = this.#plugin
    if (!plugin.accepting) return this.start()
    return plugin.exclusively((job) => this.#restart(job), parent)
  }

  /** Ends its work at once and drops its state. It gets no `stop` phase, since another host may be running it by then. */
  standBy(elsewhere: Plugin['elsewhere'], why: () => Fault): Promise<void> {
    const plugin = this.#plugin
    const drop = (): void => {
      plugin.release.instances.forget()
      plugin.release.scope.dispose()
      if (plugin.release.trusted) plugin.release.withdraw()
      this.isUp = false
      plugin.queue.capacity = 1
      if (plugin.accepting) plugin.state = 'registered'
    }
    plugin.elsewhere = elsewhere
    plugin.queue.abort(why)
    drop()
    // Again, for what the work that was under way leaves behind.
    return plugin.exclusively(() => wait(drop()))
  }

  swap(source: Package, options: LoadOptions): Promise<void> {
    const plugin = this.#plugin
    return this.#inTurn(async () => {
      if (plugin.state === 'unloaded') throw plugin.unavailable()
      const old = plugin.release
      const version = old.config.version + ('config' in options ? 1 : 0)
      const next = new Release(plugin, source, { ...old.options, ...options }, version)
      await checkDependents(next)
      if (plugin.accepting) await checkDependencies(next)
      next.publish()
      try {
        if (plugin.accepting) await this.#load(next)
        await plugin.exclusively((job) => this.#switch(job, next))
      } catch (error) {
        next.withdraw()
        next.scope.dispose()
        throw error
      }
      plugin.announce('swapped', { previous: old.manifest.version })
    })
  }

  /** Resolves to the configuration's new version. */
  configure(given: unknown): Promise<number> {
    return this.#inTurn(async () => {
      const value = this.#plugin.release.checkConfig(given)
      return this.#plugin.exclusively((job) => this.#configure(job, given, value))
    })
  }

  /** Asks an idle plugin how it is. The answer is kept in `healthy`, and a change is announced. */
  async checkHealth(): Promise<boolean> {
    const plugin = this.#plugin
    const { instances } = plugin.release
    const check = instances.count ? plugin.whenIdle((job) => instances.phase(job, 'health')) : undefined
    if (!check) return plugin.healthy && plugin.accepting && !plugin.supervisor.coolingDown
    const fault = await check.then(() => undefined, Fault.from)
    if (plugin.healthy === !!fault)
      plugin.announce(fault ? 'unhealthy' : 'healthy', fault && { message: fault.message })
    plugin.healthy = !fault
    return plugin.healthy
  }

  /** Starts the plugin, for a job or a first call that has it to itself. */
  *bringUp(job: Call): Steps<void> {
    const plugin = this.#plugin
    if (this.isUp || plugin.elsewhere) return
    if (!plugin.accepting) throw plugin.unavailable()
    plugin.state = 'starting'
    try {
      this.#follows = true
      yield* wait(checkDependencies(plugin.release))
      yield* this.#awaitDependencies(job, plugin.release)
      this.#follows = false
      yield* wait(this.#load(plugin.release))
      plugin.announce('loaded')
      yield* plugin.release.instances.start(job, null)
    } catch (error) {
      throw this.fail(error, this.#follows)
    }
    this.isUp = true
    this.#admitWork()
    if (plugin.state === 'starting') plugin.state = 'started'
    plugin.announce('started')
  }

  fail(error: unknown, follows: boolean): Fault {
    const plugin = this.#plugin
    const fault = Fault.from(error)
    this.#follows = follows
    plugin.state = 'failed'
    plugin.failure = fault
    plugin.release.scope.dispose()
    plugin.inbox.listener.clear()
    plugin.inbox.close({ keepHooks: true })
    plugin.announce('failed', { code: fault.code, message: fault.message })
    return fault
  }

  /** Only the operator's own `stop` takes hooks away. However else a plugin goes down, they stay and veto. */
  #leave(): undefined {
    const { inbox, release } = this.#plugin
    inbox.close()
    if (release.trusted) release.withdraw()
  }

  async #deliverLastEvents(): Promise<void> {
    const plugin = this.#plugin
    const { allListeners } = plugin
    // One that is being throttled would only run out the time.
    const patient = this.isUp && plugin.supervisor.eventDelay < LAST_EVENTS_MS
    const pending = patient ? allListeners.flatMap((listener) => listener.drained() ?? []) : []
    if (pending.length) await atMost(LAST_EVENTS_MS, Promise.all(pending))
    for (const listener of allListeners) listener.clear()
    plugin.inbox.wake()
  }

  #ready(parent?: Call): Promise<void> | undefined {
    return this.isUp ? undefined : this.#plugin.exclusively((job) => this.bringUp(job), parent)
  }

  #reset(): void {
    const plugin = this.#plugin
    plugin.state = 'registered'
    plugin.failure = undefined
    plugin.healthy = true
    plugin.queue.capacity = 1
    plugin.supervisor.recovered()
    plugin.inbox.open()
  }

  #admitWork(): void {
    const { queue, release } = this.#plugin
    queue.capacity = release.capacity
    queue.limit = release.limits.queue
    queue.pump()
  }

  *#awaitDependencies(job: Call, release: Release): Steps<void> {
    for (const { name } of release.manifest.depends) {
      try {
        const dependency = this.#plugin.kernel.plugins.require(name)
        if (!dependency.accepting) throw dependency.unavailable()
        yield* wait(dependency.lifecycle.#ready(job))
      } catch (error) {
        const reason = Fault.from(error).message
        throw new Fault('invalid-plugin', `${release.name} depends on ${name}, which is not running: ${reason}`)
      }
    }
  }

  async #load(release: Release): Promise<void> {
    release.driver ??= await release.package.load(release)
    for (const prepare of this.#plugin.kernel.beforeStart) await prepare(release)
  }

  *#bringDown(job: Call, release: Release): Steps<void> {
    yield* release.instances.stop(job)
    release.scope.dispose((error) => this.#plugin.kernel.warn(release.name, Fault.from(error).message))
  }

  *#restart(job: Call): Steps<void> {
    const plugin = this.#plugin
    if (!plugin.accepting) throw plugin.unavailable()
    yield* this.#bringDown(job, plugin.release)
    this.isUp = false
    plugin.announce('stopped')
    if (plugin.accepting) this.#reset()
    yield* this.bringUp(job)
  }

  *#switch(job: Call, next: Release): Steps<void> {
    const plugin = this.#plugin
    const old = plugin.release
    if (plugin.accepting && !plugin.elsewhere) {
      yield* this.#awaitDependencies(job, next)
      yield* next.instances.start(job, yield* old.instances.save(job))
      this.isUp = true
      plugin.state = 'started'
    }
    plugin.kernel.plugins.unindex(plugin)
    plugin.release = next
    plugin.kernel.plugins.index(plugin)
    plugin.supervisor.recovered()
    plugin.healthy = true
    if (plugin.accepting || this.isUp) plugin.inbox.open()
    if (this.isUp) this.#admitWork()
    yield* this.#bringDown(job, old)
    old.withdraw()
  }

  *#configure(job: Call, given: unknown, value: unknown): Steps<number> {
    const { release } = this.#plugin
    if (this.isUp) yield* release.instances.phase(job, 'configure', value)
    release.config = { version: release.config.version + 1, value }
    release.keepConfig(given)
    // The others have not heard of the change. New ones start with it.
    if (release.manifest.instances !== 'single') yield* wait(release.instances.retire())
    this.#plugin.announce('configured', { configVersion: release.config.version })
    return release.config.version
  }

  /** Runs the operator's commands one after another, and at once if none is under way. */
  #inTurn<T>(command: () => Promise<T> | undefined): Promise<T> {
    const run = async (): Promise<T> => command() as Promise<T>
    const result = this.#latest ? this.#latest.then(run) : run()
    const done = (): void => {
      if (this.#latest === latest) this.#latest = undefined
    }
    const latest = result.then(done, done)
    this.#latest = latest
    return result
  }
}
