import type { Bus } from '../../kernel/events/bus.ts'
import type { Event } from '../../kernel/events/envelope.ts'
import { inBackground } from '../../kernel/time.ts'
import { Fault } from '../../wire/fault.ts'
import { stringify } from '../../wire/json.ts'
import { headersFor } from './answers.ts'

/** Each costs every event a look. */
const MAX_STREAMS = 64
/** In bytes. A reader that is further behind loses events, and is told how many. */
const MAX_BEHIND = 2 ** 20
/** Bun closes a connection that has been quiet for 10 s, and proxies after a minute or so. */
const HEARTBEAT_MS = 5000

const encoder = new TextEncoder()

/** Events as server-sent streams. They tap the bus, so a reader changes nothing that a plugin sees. */
export class EventStreams {
  readonly #bus: Bus
  readonly #closing: AbortSignal | undefined
  readonly #open = new Set<() => void>()
  /** An event is spelled once, however many read it. */
  readonly #spelled = new WeakMap<Event, Uint8Array>()

  constructor(bus: Bus, closing?: AbortSignal) {
    this.#bus = bus
    this.#closing = closing
    closing?.addEventListener('abort', () => {
      for (const end of this.#open) end()
    })
  }

  open(wants: (topic: string) => boolean): Response {
    if (this.#closing?.aborted) throw new Fault('unavailable', 'The server is stopping.', { transient: true })
    if (this.#open.size >= MAX_STREAMS) {
      throw new Fault('overloaded', `${MAX_STREAMS} streams of events are open. Close one.`, { transient: true })
    }
    let stream: ReadableStreamDefaultController<Uint8Array>
    let dropped = 0
    let stopBeating: () => void
    const say = (text: string): void => stream.enqueue(encoder.encode(`${text}\n\n`))
    const hasRoom = (): boolean => (stream.desiredSize ?? 0) > 0
    const admitDrops = (): void => {
      if (dropped) say(`event: dropped\ndata: {"count":${dropped}}`)
      dropped = 0
    }
    const beat = (): void => {
      if (hasRoom()) say(':')
      stopBeating = inBackground(HEARTBEAT_MS, beat)
    }
    const untap = this.#bus.tap(({ event }) => {
      if (!wants(event.topic)) return
      const bytes = hasRoom() && this.#spell(event)
      if (bytes) stream.enqueue(bytes)
      else dropped++
    })
    const cancel = (): void => {
      untap()
      stopBeating()
      this.#open.delete(end)
    }
    const end = (): void => {
      cancel()
      stream.close()
    }
    this.#open.add(end)
    const start = (controller: typeof stream): void => {
      stream = controller
      beat()
    }
    const queue = new ByteLengthQueuingStrategy({ highWaterMark: MAX_BEHIND })
    return new Response(new ReadableStream({ start, pull: admitDrops, cancel }, queue), {
      headers: { ...headersFor('text/event-stream'), 'cache-control': 'no-store', 'x-accel-buffering': 'no' },
    })
  }

  #spell(event: Event): Uint8Array | undefined {
    try {
      const bytes = this.#spelled.get(event) ?? encoder.encode(`data: ${stringify(event)}\n\n`)
      this.#spelled.set(event, bytes)
      return bytes
    } catch {
      // The embedder's own functions may pass each other what JSON cannot hold.
      return undefined
    }
  }
}
