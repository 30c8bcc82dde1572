import type { Call } from '../../kernel/calls/call.ts'
import type { Next } from '../../kernel/calls/path.ts'
import type { Envelope } from '../../kernel/events/envelope.ts'
import { newId } from '../../kernel/ids.ts'
import type { Kernel } from '../../kernel/kernel.ts'
import { isServiceId } from '../../kernel/manifest.ts'
import type { Release } from '../../kernel/plugins/release.ts'
import { now } from '../../kernel/time.ts'
import { VERSION } from '../../kernel/version.ts'
import { FUEL_RULES } from '../../sandbox/boundary.ts'
import type { Code } from '../../sandbox/code.ts'
import type { Sandbox } from '../../sandbox/sandbox.ts'
import { type Awaitable, attempt } from '../../wire/awaitable.ts'
import type { Encoded } from '../../wire/codec.ts'
import { Fault } from '../../wire/fault.ts'
import type { ContextLine, Header, Level, Line, PluginFacts, Run } from '../entries.ts'
import type { LogWriter } from '../log-writer.ts'
import { respell } from '../spelling.ts'
import { RecordedGuest } from './recorded-guest.ts'
import { Segment } from './segment.ts'

export interface RecorderOptions {
  level: Level
  /** The bytes after which the next part begins. */
  segment: number
  /** The log for the next part. If that is new, `header` is for its first line. */
  open(header: () => Omit<Header, 'part'>): LogWriter<Line>
  /** The original of a compiled plugin, to be kept beside the journal. */
  binaryOf?(code: Code): Uint8Array | undefined
}

/**
 * Records a host from before its first plugin. If the journal fails, the host is warned once and goes on without it.
 *
 * @example
 * const open = (header) => new LogWriter({ write: (lines) => chunks.push(lines.slice()) }, JOURNAL, header)
 * const recorder = new Recorder(kernel, sandbox, { level: 'everything', segment: Infinity, open })
 */
export class Recorder {
  readonly #kernel: Kernel
  readonly #options: RecorderOptions
  readonly #run: Run
  readonly #facts = new WeakMap<Release, PluginFacts>()
  /** The current part, and earlier ones that have not been closed. */
  readonly #segments = new Set<Segment>()
  #current: Segment | undefined
  #failure: Fault | undefined
  #hasWorked = false
  #lastId = 0

  constructor(kernel: Kernel, sandbox: Sandbox, options: RecorderOptions) {
    const { level, binaryOf } = options
    this.#kernel = kernel
    this.#options = options
    this.#run = { run: newId(), startedAt: Date.now(), host: VERSION, fuelRules: FUEL_RULES, level }
    const { log } = this.#begin()
    if (log.seq > 0) log.append({ type: 'run', ...this.#run })

    sandbox.tap = (guest, release, code, settings): ReturnType<NonNullable<Sandbox['tap']>> => {
      const facts = this.#factsOf(release, { hash: code.hash, settings })
      if (level === 'everything') return new RecordedGuest(guest, this, facts, binaryOf?.(code))
      this.write((segment) => segment.plugin(facts))
      return guest
    }
    kernel.beforeStart.push((release) => {
      if (release.trusted) this.write((segment) => segment.plugin(this.#factsOf(release)))
    })
    kernel.path.intercept('observe', (call, next) => this.#observe(call, next))
    kernel.bus.tap((envelope) => this.#heard(envelope))
    kernel.onClose.unshift(() => this.#close())
  }

  /** Resolves once all that has been recorded is durable, and rejects if the recording has failed. */
  async flush(): Promise<void> {
    await Promise.all([...this.#segments].map(({ log }) => log.flush()))
    if (this.#failure) throw this.#failure
  }

  nextId(): number {
    return ++this.#lastId
  }

  /** The part in which new work begins, unless the recording has ended. */
  current(): Segment | undefined {
    const full = this.#current
    if (!full || full.size < this.#options.segment) return full
    try {
      this.#begin()
    } catch (error) {
      this.fail(error)
    }
    this.release(full)
    return this.#current
  }

  write(lines: (segment: Segment) => void): void {
    const segment = this.current()
    try {
      if (segment) lines(segment)
    } catch (error) {
      this.fail(error)
    }
  }

  /** By the first call or event, the plugins that the header should name are there. */
  workBegan(): void {
    if (this.#hasWorked) return
    this.#hasWorked = true
    this.write(({ log }) => log.drain())
  }

  /** Closes a part once nothing more can come to it. */
  release(segment: Segment): void {
    if (segment === this.#current || segment.open > 0) return
    const closed = segment.log.close().catch((error) => this.fail(error))
    void closed.then(() => this.#segments.delete(segment))
  }

  fail(error: unknown): void {
    if (!this.#current) return
    this.#current = undefined
    this.#failure = Fault.from(error)
    this.#kernel.warn('host', `The recording has stopped. ${this.#failure.message}`)
  }

  #begin(): Segment {
    const header = (): Omit<Header, 'part'> => ({
      ...this.#run,
      plugins: [...this.#kernel.plugins].flatMap(({ release }) => this.#facts.get(release) ?? []),
    })
    this.#current = new Segment(this.#options.open(header))
    this.#segments.add(this.#current)
    if (this.#hasWorked) this.#current.log.drain()
    return this.#current
  }

  /** A trusted plugin's configuration is the embedder's own, and may well hold a key. */
  #factsOf(release: Release, sandboxed?: Pick<PluginFacts, 'hash' | 'settings'>): PluginFacts {
    const known = this.#facts.get(release)
    if (known) return known
    const { name, manifest, grants, config } = release
    const { fuel, memory, timeout } = release.limits
    const facts = {
      ...{ release: this.nextId(), plugin: name, package: manifest.name, version: manifest.version },
      ...(sandboxed && { ...sandboxed, grants: grants.granted, config: config.value }),
      ...(sandboxed && { limits: { fuel, memory, timeout } }),
    }
    this.#facts.set(release, facts)
    return facts
  }

  #observe(call: Call, next: Next): Awaitable<unknown> {
    if (call.from && isServiceId(call.capability)) return next(call)
    call.recordedAs = this.nextId()
    const { parcel } = call
    const at = Date.now()
    const start = now()
    const end = (output: unknown, fault?: Fault): void => {
      const entered = this.#options.level === 'everything' && call.to?.trusted === false && this.#kernel.hooks.isEmpty
      const input = entered ? undefined : inputOf(parcel, call)
      const value = entered || fault ? undefined : respell(output)
      this.write((segment) => segment.call(call, { at, ms: now() - start, input, value, fault }))
      this.workBegan()
    }
    return attempt(
      () => next(call),
      (output) => {
        end(output)
        return output
      },
      (error) => {
        end(undefined, Fault.from(error))
        throw error
      },
    )
  }

  #heard({ event }: Envelope): void {
    const own = event.source === 'host' ? event.topic : undefined
    if (own === 'log.written') return
    const written = own === 'context.changed' ? (event.payload as Partial<ContextLine> | undefined) : undefined
    this.write((segment) => {
      segment.event(event)
      if (typeof written?.section !== 'string') return
      const { section, writer = 'host' } = written
      const { version, value } = this.#kernel.context.get(section)
      segment.context({ section, version, writer: String(writer), at: Date.now() }, value)
    })
  }

  async #close(): Promise<void> {
    const closing = [...this.#segments].map(({ log }) => log.close().catch((error) => this.fail(error)))
    await Promise.all(closing)
    this.#current = undefined
  }
}

/** In the form in which it has been encoded already, if it has. */
function inputOf(parcel: Call['parcel'], { to }: Call): Encoded | undefined {
  try {
    return parcel.encoded(to?.driver?.prefersJson ?? false)
  } catch {
    return undefined
  }
}
