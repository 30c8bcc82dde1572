import type { Call } from '../../kernel/calls/call.ts'
import type { Disposer } from '../../kernel/scope.ts'
import { now } from '../../kernel/time.ts'
import type { Answer, Entry, Exit, Guest, GuestState, Request, Result, World } from '../../sandbox/boundary.ts'
import { type Awaitable, after } from '../../wire/awaitable.ts'
import type { Encoded } from '../../wire/codec.ts'
import type { PluginFacts } from '../entries.ts'
import { MAX_SAVED_MEMORY } from '../state.ts'
import type { Recorder } from './recorder.ts'
import type { Segment } from './segment.ts'

/** A result up to this size is copied into one buffer that is used again, since making one costs more than the copy. */
const KEPT_SIZE = 4096

/** Stands between a guest and its world, and writes down all that passes. No failure of the journal reaches either. */
export class RecordedGuest implements Guest, World {
  readonly #guest: Guest
  readonly #recorder: Recorder
  readonly #facts: PluginFacts
  readonly #binary: Uint8Array | undefined
  readonly #instance: number
  readonly #who: string
  #kept: Uint8Array | undefined
  /** The part that has its latest entry. */
  #segment: Segment | undefined
  #world!: World
  #id = 0
  #inCall = false
  #start = 0
  #memory = 0
  #result: Result | undefined

  constructor(guest: Guest, recorder: Recorder, facts: PluginFacts, binary: Uint8Array | undefined) {
    this.#guest = guest
    this.#recorder = recorder
    this.#facts = facts
    this.#binary = binary
    this.#instance = recorder.nextId()
    this.#who = `,${JSON.stringify({ instance: this.#instance, plugin: facts.plugin }).slice(1, -1)}`
  }

  enter(entry: Entry, world: World): Awaitable<Exit> {
    const segment = this.#recorder.current()
    if (!segment) return this.#guest.enter(entry, world)
    segment.open++
    if (segment === this.#segment) return this.#enter(entry, world)
    const state = this.#segment && this.#memory <= MAX_SAVED_MEMORY ? this.save() : undefined
    return after(state, (saved) => {
      this.#moveTo(segment, saved)
      return this.#enter(entry, world)
    })
  }

  save(): Awaitable<GuestState | undefined> {
    return this.#guest.save()
  }

  dispose(): void {
    this.#guest.dispose()
    if (this.#segment) this.#recorder.write((segment) => segment.log.append({ type: 'gone', instance: this.#instance }))
  }

  ask(request: Request): Awaitable<Answer> {
    return after(this.#world.ask(request), (answer) => {
      try {
        this.#segment?.ask(this.#id, request, answer)
      } catch (error) {
        this.#recorder.fail(error)
      }
      return answer
    })
  }

  /** A guest that spins may keep the batch's timer from firing until someone kills the process. */
  poll(): Awaitable<boolean> {
    try {
      if (this.#inCall) this.#segment?.log.drain()
    } catch (error) {
      this.#recorder.fail(error)
    }
    return this.#world.poll()
  }

  take(result: Result): void {
    const { value, fault } = result
    this.#result = fault ? { fault: { ...fault, details: this.#keep(fault.details) } } : { value: this.#keep(value) }
    this.#world.take(result)
  }

  watch(onStop: () => void): Disposer {
    return this.#world.watch(onStop)
  }

  #moveTo(segment: Segment, state: GuestState | undefined): void {
    const { release } = this.#facts
    const continues = this.#segment ? true : undefined
    this.#segment = segment
    try {
      segment.plugin(this.#facts, this.#binary)
      segment.instance({ type: 'instance', instance: this.#instance, release, continues }, state)
    } catch (error) {
      this.#recorder.fail(error)
    }
  }

  #enter(entry: Entry, world: World): Awaitable<Exit> {
    const call = world.call as Call
    this.#world = world
    this.#id = call.recordedAs ||= this.#recorder.nextId()
    try {
      this.#segment?.enter(call, entry, this.#who, this.#facts.limits)
    } catch (error) {
      this.#recorder.fail(error)
    }
    this.#inCall = entry.kind !== 'lifecycle'
    if (this.#inCall) this.#recorder.workBegan()
    this.#start = now()
    return after(this.#guest.enter(entry, this), this.#left)
  }

  readonly #left = (exit: Exit): Exit => {
    const segment = this.#segment as Segment
    try {
      segment.exit(this.#id, exit, this.#result, now() - this.#start)
    } catch (error) {
      this.#recorder.fail(error)
    }
    this.#result = undefined
    this.#memory = exit.memory
    segment.open--
    this.#recorder.release(segment)
    return exit
  }

  /** A result is a view of the guest's memory, which the guest frees before it leaves. */
  #keep(encoded: Encoded | undefined): Encoded | undefined {
    if (typeof encoded !== 'object') return encoded
    if (encoded.length > KEPT_SIZE) return encoded.slice()
    this.#kept ??= new Uint8Array(KEPT_SIZE)
    this.#kept.set(encoded)
    return this.#kept.subarray(0, encoded.length)
  }
}
