import { context, ProxyTracerProvider, type Span, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api'
import type { Call } from '../kernel/calls/call.ts'
import type { Host } from '../kernel/host.ts'
import type { Disposer } from '../kernel/scope.ts'
import { VERSION } from '../kernel/version.ts'
import { attempt } from '../wire/awaitable.ts'
import { Fault } from '../wire/fault.ts'
import { clip } from '../wire/problem.ts'
import type { RemoteOptions } from './api/trace-parent.ts'

/**
 * Gives every call a span, through the OpenTelemetry SDK that has been registered. With none, it does nothing.
 *
 * @example
 * new NodeSDK({ traceExporter }).start()
 * const stop = exportSpans(host)
 */
export function exportSpans(host: Pick<Host, 'intercept'>): Disposer {
  const provider = trace.getTracerProvider()
  if (provider instanceof ProxyTracerProvider && !provider.getDelegateTracer('mortise')) return (): void => {}
  const tracer = provider.getTracer('mortise', VERSION)
  // A guest is resumed outside the asynchronous context that it was called in, so spans find their parents by calls.
  const spans = new WeakMap<Call, Span>()

  return host.intercept('observe', (call, next) => {
    const { parentSpan } = call.options as RemoteOptions
    const parent = spanAbove(call, spans) ?? (parentSpan && trace.wrapSpanContext(parentSpan))
    const within = parent ? trace.setSpan(context.active(), parent) : context.active()
    const span = tracer.startSpan('call', { kind: call.from ? SpanKind.INTERNAL : SpanKind.SERVER }, within)
    spans.set(call, span)
    const end = (fault?: Fault): void => {
      // Callers choose what they ask for, so only an id that exists becomes a name.
      if (call.offer) span.updateName(call.offer.capability.id)
      if (fault) span.setStatus({ code: SpanStatusCode.ERROR, message: clip(fault.message, 500) })
      span.setAttributes({
        'mortise.caller': call.caller,
        'mortise.plugin': call.offer?.plugin?.name,
        'mortise.fuel': call.fuel,
        'mortise.memory': call.memory,
        'mortise.trace_id': call.traceId,
        'error.type': fault?.code,
      })
      span.end()
    }
    return attempt(
      () => context.with(trace.setSpan(within, span), next, undefined, call),
      (output) => {
        end()
        return output
      },
      (error) => {
        end(Fault.from(error))
        throw error
      },
    )
  })
}

function spanAbove({ parent }: Call, spans: WeakMap<Call, Span>): Span | undefined {
  return parent && (spans.get(parent) ?? spanAbove(parent, spans))
}
