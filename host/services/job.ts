import * as v from 'valibot'
import type { Origin } from '../kernel/events/envelope.ts'
import type { Kernel } from '../kernel/kernel.ts'
import type { Release } from '../kernel/plugins/release.ts'
import type { Disposer } from '../kernel/scope.ts'
import { inBackground, realClock } from '../kernel/time.ts'
import { type Awaitable, attempt, perform, type Steps, wait } from '../wire/awaitable.ts'
import { Fault } from '../wire/fault.ts'
import { shape } from '../wire/shape.ts'
import { failure } from './faults.ts'
import { pack, Records, unpack } from './kv/records.ts'
import type { Commit, Store } from './kv/store.ts'
import type { Quota } from './quota.ts'
import { DELAY } from './timer.ts'

const DAY_MS = 24 * 3600_000
/** Long enough for work that waits for a person. */
const DEFAULT_TTL_MS = DAY_MS
/** How long after its time a job can still be asked about. */
const KEPT_MS = DAY_MS
/** Each pending job holds a timer of the host's. */
const MAX_PENDING = 10_000
/** Old jobs go as new ones come, and faster. */
const SWEPT_AT_ONCE = 16

/** Its owner, then its expiry, so that the oldest comes first in the store, then what nobody can guess. */
const ID = /^([\w-]{1,200}):([\da-f]{12})-[\da-f-]{36}$/

const EXPIRED = { state: 'failed', error: { code: 'expired', message: 'It was not completed in time.' } } as const

/**
 * Work that a plugin has put off, as its caller sees it.
 *
 * @example
 * const { state, value } = await host.job(await host.call('report.start'))
 */
export interface Job {
  id: string
  state: 'pending' | 'done' | 'failed'
  value?: unknown
  error?: unknown
}

type Ending = Omit<Job, 'id'>
/** An expired job takes no more room than a pending one, so it can be stored when the storage is full. */
type Stored = (Ending | { state: 'expired' }) & { caller: string }

const expiryOf = (id: string): number => Number.parseInt(ID.exec(id)?.[2] ?? '0', 16)
const isPending = (bytes?: Uint8Array): boolean => (unpack(bytes) as Stored | null)?.state === 'pending'

/** Serves `job.*`. */
export class Jobs {
  readonly #kernel: Kernel
  readonly #records: Records
  readonly #maxPending: number
  /** By owner and by id. They outlast a restart of the plugin, as the jobs do. */
  readonly #alarms = new Map<string, Map<string, Disposer>>()

  constructor(kernel: Kernel, store: Store, quota: Quota, maxPending: number = MAX_PENDING) {
    this.#kernel = kernel
    this.#maxPending = maxPending
    this.#records = new Records('job', kernel, store, quota)
    const { registry } = kernel
    const { waits } = store

    registry.serve<{ ttl?: number | null } | null>('job.defer', {
      effects: 'write',
      input: shape(v.nullish(v.object({ ttl: v.nullish(DELAY) }))),
      waits,
      run: (input, { from, parent }) =>
        perform(this.#defer(from, parent?.kind === 'call' ? parent.caller : from.name, input?.ttl ?? DEFAULT_TTL_MS)),
    })
    registry.serve<Omit<Job, 'state'>>('job.complete', {
      effects: 'write',
      input: shape(v.object({ id: v.string() })),
      waits,
      run: ({ id, value = null, error = null }, call) =>
        perform(
          this.#complete(call.from, id, error === null ? { state: 'done', value } : { state: 'failed', error }, call),
        ),
    })
    registry.serve<{ id: string }>('job.get', {
      effects: 'read',
      input: shape(v.object({ id: v.string() })),
      waits,
      run: ({ id }, { from }) => this.get(id, from.name),
    })

    kernel.onPurge.push((name) => this.#disarm(name))
    kernel.onClose.push(() => {
      for (const name of this.#alarms.keys()) this.#disarm(name)
    })
  }

  /** To anyone but its caller and its owner, a job does not exist. */
  get(id: string, asker: string): Awaitable<Job> {
    return perform(this.#view(id, asker))
  }

  *#view(id: string, asker: string): Steps<Job> {
    const { caller, ...ending } = yield* this.#find(id)
    if (asker !== caller && !id.startsWith(`${asker}:`)) throw noSuchJob(id)
    const isLate = ending.state === 'pending' && this.#kernel.clock.now() >= expiryOf(id)
    return { id, ...(isLate || ending.state === 'expired' ? EXPIRED : ending) }
  }

  *#find(id: string): Steps<Stored> {
    const owner = this.#isForgotten(id) ? undefined : ID.exec(id)?.[1]
    const stored = owner && (yield* wait(this.#records.get(owner, id)))
    if (!stored) throw noSuchJob(id)
    return stored as Stored
  }

  *#defer(owner: Release, caller: string, ttl: number): Steps<{ id: string }> {
    const { clock } = this.#kernel
    const alarms = this.#alarms.get(owner.name) ?? new Map<string, Disposer>()
    this.#alarms.set(owner.name, alarms)
    if (alarms.size >= this.#maxPending) {
      throw new Fault('overloaded', `${owner.name} has ${alarms.size} pending jobs, which is the most. Complete some.`)
    }
    const expiry = Math.ceil(clock.now() + ttl).toString(16)
    const id = `${owner.name}:${expiry.padStart(12, '0')}-${crypto.randomUUID()}`
    const writes: Commit['writes'] = new Map([[id, pack({ caller, state: 'pending' })]])
    const sweep = (old: string): boolean => this.#isForgotten(old) && writes.set(old, undefined).size <= SWEPT_AT_ONCE
    yield* wait(this.#records.scan(owner.name, '', sweep))
    yield* this.#records.write(owner, writes)

    const { plugin } = owner
    const expire = (): void => {
      alarms.delete(id)
      // If this cannot be stored, whoever asks still sees by the clock that the job has expired.
      const ignore = (): void => {}
      attempt(() => perform(this.#end(plugin.release, id, caller, EXPIRED)), ignore, ignore)
    }
    alarms.set(id, clock === realClock ? inBackground(ttl, expire) : clock.after(ttl, expire))
    return { id }
  }

  *#complete(owner: Release, id: string, ending: Ending, origin: Origin): Steps<null> {
    if (!id.startsWith(`${owner.name}:`)) throw noSuchJob(id)
    const { caller } = yield* this.#find(id)
    const inTime = this.#kernel.clock.now() < expiryOf(id)
    if (inTime && (yield* this.#end(owner, id, caller, ending, origin))) return null
    throw failure('conflict', `The job ${id} has already ended or expired.`)
  }

  *#end(owner: Release, id: string, caller: string, ending: Ending, origin?: Origin): Steps<boolean> {
    const writes = new Map([[id, pack({ caller, ...(ending === EXPIRED ? { state: 'expired' } : ending) })]])
    if (!(yield* wait(this.#records.commit(owner, writes, [{ key: id, holds: isPending }])))) return false
    const alarms = this.#alarms.get(owner.name)
    alarms?.get(id)?.()
    alarms?.delete(id)
    this.#kernel.bus.announce('job.completed', { id, ...ending }, origin, caller)
    return true
  }

  #isForgotten(id: string): boolean {
    return this.#kernel.clock.now() >= expiryOf(id) + KEPT_MS
  }

  #disarm(name: string): void {
    for (const cancel of this.#alarms.get(name)?.values() ?? []) cancel()
    this.#alarms.delete(name)
  }
}

function noSuchJob(id: string): Fault {
  return new Fault('not-found', `There is no job ${JSON.stringify(id.slice(0, 120))}, or it is another's, or too old.`)
}
