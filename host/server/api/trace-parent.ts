import type { CallOptions } from '../../kernel/calls/call.ts'

const TRACEPARENT = /^(?!ff)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})(?:$|(?<!^00.*)-)/

/** All that a caller from outside has a say in. It has none in limits, since meeting one ends a plugin's instance. */
export interface RemoteOptions extends Pick<CallOptions, 'signal' | 'traceId' | 'onProgress'> {
  /** The caller's own span. */
  parentSpan?: { traceId: string; spanId: string; traceFlags: number; isRemote: true }
}

/** Joins the trace that a W3C `traceparent` names. One that is malformed is ignored, as the standard says. */
export function joinTrace(traceparent: unknown): RemoteOptions | undefined {
  const found = typeof traceparent === 'string' && TRACEPARENT.exec(traceparent)
  if (!found) return undefined
  const [, traceId, spanId, flags] = found
  return { traceId, parentSpan: { traceId, spanId, traceFlags: Number.parseInt(flags, 16), isRemote: true } }
}
