import type { Call, CallKind } from '../../kernel/calls/call.ts'
import type { Fault, FaultCode } from '../../wire/fault.ts'
import { excerpt } from './abridge.ts'
import { Ring } from './ring.ts'

/** A few megabytes. Their inputs and results are not kept: that is a journal's work. */
const MAX_SPANS = 10_000
const MAX_LISTED = 100

/** A call, the delivery of an event, or a phase, that has ended. */
export interface Span {
  trace: string
  id: number
  parent: number | undefined
  kind: CallKind
  name: string
  /** The one that ran it. A service has none. */
  plugin: string | undefined
  /** In milliseconds since 1970. */
  at: number
  ms: number
  fuel: number
  fault: { code: FaultCode; message: string } | undefined
}

/** A trace, by the span that began it. */
export type TraceSummary = Span & { spans: number }

/** The latest spans, from which traces are put together only when someone looks. */
export class Traces {
  readonly #spans = new Ring<Span>(MAX_SPANS)
  readonly #origin = performance.timeOrigin
  /** A call ends after those that it made, so the first of them gives it its id. */
  readonly #ids = new WeakMap<Call, number>()
  #lastId = 0

  /** `start` is by the monotonic clock. */
  add(call: Call, start: number, ms: number, fault?: Fault): void {
    const { kind, offer, parent } = call
    // A span outlives the young generation, so a new one for each call would keep the collector busy.
    const span = this.#spans.leaving ?? ({} as Span)
    span.trace = call.traceId
    span.id = this.#ids.get(call) ?? ++this.#lastId
    span.parent = parent && this.#idOf(parent)
    span.kind = kind
    span.name = offer?.capability.id ?? excerpt(String(call.capability), 200)
    span.plugin = offer?.plugin?.name ?? call.to?.name
    span.at = this.#origin + start
    span.ms = ms
    span.fuel = call.fuel
    span.fault = fault && { code: fault.code, message: excerpt(fault.message, 500) }
    this.#spans.add(span)
  }

  /** The latest first. Those of the lifecycle are left out, or health checks would be all that a quiet host has. */
  list(onlyFaults: boolean): TraceSummary[] {
    const traces = new Map<string, { first: Span; spans: number; failed: boolean }>()
    for (const span of this.#spans.all()) {
      const trace = traces.get(span.trace) ?? { first: span, spans: 0, failed: false }
      if (span.at <= trace.first.at) trace.first = span
      trace.spans++
      trace.failed ||= !!span.fault
      traces.set(span.trace, trace)
    }
    return [...traces.values()]
      .filter(({ first, failed }) => failed || (!onlyFaults && first.kind !== 'lifecycle'))
      .slice(-MAX_LISTED)
      .reverse()
      .map(({ first, spans }) => ({ ...first, spans }))
  }

  /** In the order in which they began. */
  spansOf(trace: string): Span[] {
    return this.#spans
      .all()
      .filter((span) => span.trace === trace)
      .map((span) => ({ ...span }))
      .sort((a, b) => a.at - b.at)
  }

  #idOf(call: Call): number {
    const id = this.#ids.get(call) ?? ++this.#lastId
    this.#ids.set(call, id)
    return id
  }
}
