import { MessageChannel, type MessagePort, Worker } from 'node:worker_threads'
import type { Entry, Exit, Guest, GuestState, World } from '../sandbox/boundary.ts'
import type { Code } from '../sandbox/code.ts'
import type { MachineSettings } from '../sandbox/machine.ts'
import { after } from '../wire/awaitable.ts'
import { alone, type FromThread, resultAlone, type ToThread } from './thread-messages.ts'

/** A thread takes some megabytes. Past this many, instances share them. */
const DEFAULT_MAX_THREADS = 64
/** Starting a thread takes tens of milliseconds, so a few are kept for the next instances. */
const MAX_SPARE = 4

const sharedWord = (): Int32Array => new Int32Array(new SharedArrayBuffer(4))

/** The threads of the `worker` placement. */
export class ThreadPool {
  readonly #threads = new Set<Thread>()
  readonly #most: number
  #lastId = 0

  constructor(most: number = DEFAULT_MAX_THREADS) {
    this.#most = most
  }

  async place(code: Code, settings: MachineSettings): Promise<Guest> {
    const [emptiest] = [...this.#threads].sort((a, b) => a.guests.size - b.guests.size)
    const thread =
      emptiest && (emptiest.guests.size === 0 || this.#threads.size >= this.#most) ? emptiest : this.#start()
    const guest = new RemoteGuest(thread, ++this.#lastId, () => this.#trim(thread))
    thread.send({ type: 'create', id: guest.id, code, settings, stop: guest.stop })
    // So that starting the thread is no part of the plugin's time.
    await thread.ready
    return guest
  }

  async close(): Promise<void> {
    await Promise.all([...this.#threads].map((thread) => thread.end()))
  }

  #start(): Thread {
    const thread = new Thread(() => this.#threads.delete(thread))
    this.#threads.add(thread)
    return thread
  }

  #trim(thread: Thread): void {
    const spare = [...this.#threads].filter(({ guests }) => guests.size === 0)
    if (spare.length > MAX_SPARE && spare.includes(thread)) void thread.end()
  }
}

class Thread {
  readonly guests = new Map<number, RemoteGuest>()
  readonly ready: Promise<void>
  /** Why it is gone. */
  lost: string | undefined
  readonly #worker: Worker
  readonly #port: MessagePort
  readonly #bell = sharedWord()
  readonly #onEnd: () => void
  #busy = 0

  constructor(onEnd: () => void) {
    const { port1, port2 } = new MessageChannel()
    this.#port = port1
    this.#onEnd = onEnd
    this.#worker = new Worker(new URL('../chunks/guest.thread.js', import.meta.url), {
      workerData: { port: port2, bell: this.#bell },
      transferList: [port2],
      execArgv: [],
      env: {},
    })
    port1.on('message', (message: FromThread) => this.guests.get(message.id)?.receive(message)).unref()
    this.#worker.on('error', (error) => this.#lose(error.message)).on('exit', () => this.#lose('it was ended'))
    this.ready = new Promise<void>((resolve) =>
      this.#worker.once('message', resolve).once('exit', () => resolve()),
    ).then(() => {
      this.#worker.unref()
    })
  }

  send(message: ToThread): void {
    this.#port.postMessage(message)
    Atomics.add(this.#bell, 0, 1)
    Atomics.notify(this.#bell, 0)
  }

  /** It keeps the process alive only while one of its guests runs. */
  occupy(change: 1 | -1): void {
    this.#busy += change
    if (this.#busy === 0) this.#port.unref()
    else this.#port.ref()
  }

  async end(): Promise<void> {
    this.#onEnd()
    await this.#worker.terminate()
  }

  #lose(reason: string): void {
    this.lost ??= reason
    this.#onEnd()
    this.#port.close()
    for (const guest of this.guests.values()) guest.crash()
  }
}

class RemoteGuest implements Guest {
  readonly id: number
  readonly stop = sharedWord()
  readonly #thread: Thread
  readonly #onDispose: () => void
  #visit: { world: World; leave(exit: Exit): void } | undefined
  #onSaved: ((state?: GuestState) => void) | undefined

  constructor(thread: Thread, id: number, onDispose: () => void) {
    this.id = id
    this.#thread = thread
    this.#onDispose = onDispose
    thread.guests.set(id, this)
  }

  enter(entry: Entry, world: World): Promise<Exit> {
    const thread = this.#thread
    return new Promise((resolve) => {
      Atomics.store(this.stop, 0, 0)
      thread.send({
        type: 'enter',
        id: this.id,
        entry: { ...entry, input: alone(entry.input), meta: alone(entry.meta) },
      })
      thread.occupy(1)
      const unwatch = world.watch(() => Atomics.store(this.stop, 0, 1))
      const leave = (exit: Exit): void => {
        this.#visit = undefined
        unwatch()
        thread.occupy(-1)
        resolve(exit)
      }
      this.#visit = { world, leave }
      if (thread.lost) this.crash()
    })
  }

  save(): Promise<GuestState | undefined> {
    return new Promise((resolve) => {
      this.#thread.occupy(1)
      this.#onSaved = (state): void => {
        this.#onSaved = undefined
        this.#thread.occupy(-1)
        resolve(state)
      }
      this.#thread.send({ type: 'save', id: this.id })
      if (this.#thread.lost) this.crash()
    })
  }

  receive(message: FromThread): void {
    const { id } = this
    if (message.type === 'saved') this.#onSaved?.(message.state)
    if (message.type === 'saved' || !this.#visit) return
    const { world, leave } = this.#visit
    if (message.type === 'ask') {
      after(world.ask(message.request), (answer) =>
        this.#thread.send({ type: 'answer', id, answer: resultAlone(answer) }),
      )
      return
    }
    if (message.result) world.take(message.result)
    leave(message.exit)
  }

  crash(): void {
    this.#onSaved?.()
    const fault = { code: 'trap', message: `its thread is gone: ${this.#thread.lost}` } as const
    this.#visit?.leave({ end: 'crashed', fault, fuel: 0, memory: 0 })
  }

  dispose(): void {
    this.#thread.send({ type: 'dispose', id: this.id })
    this.#thread.guests.delete(this.id)
    this.#onDispose()
  }
}
