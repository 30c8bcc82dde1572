// The routes that run wherever a host does. Nothing in this folder may import from Node.
import type { Context } from 'hono'
import { emptyInput } from '../../kernel/calls/registry.ts'
import { Envelope } from '../../kernel/events/envelope.ts'
import type { Host } from '../../kernel/host.ts'
import { isHostTopic } from '../../kernel/manifest.ts'
import { matches } from '../../kernel/pattern.ts'
import { checkPattern } from '../../kernel/trusted/listen.ts'
import { Fault } from '../../wire/fault.ts'
import { clip } from '../../wire/problem.ts'
import { answer, json } from './answers.ts'
import { EventStreams } from './event-streams.ts'
import { headerOf } from './headers.ts'
import type { Route } from './router.ts'
import { joinTrace } from './trace-parent.ts'

export interface ApiOptions {
  /** Aborts when the server begins to stop. It is then not ready, and its streams end. */
  closing?: AbortSignal
  /** Aborts when the caller has gone. By default it is the request's own. */
  signalOf?(c: Context): AbortSignal | undefined
}

type AnyHost = Pick<Host, 'kernel' | 'tryCall' | 'capabilities'>

/** Every event is matched against each. */
const MAX_PATTERNS = 32

/** Calls, events and health. */
export function apiRoutes(host: AnyHost, options: ApiOptions = {}): Route[] {
  return [...callRoutes(host, options), ...eventRoutes(host, options), ...healthRoutes(host, options)]
}

function callRoutes(host: AnyHost, { signalOf = (c): AbortSignal => c.req.raw.signal }: ApiOptions): Route[] {
  return [
    {
      method: 'POST',
      path: '/call/:capability{.+}',
      right: 'call',
      async handle(c, body): Promise<Response> {
        const id = c.req.param('capability') as string
        const given = await body.value()
        const input = given === undefined ? emptyInput(host.kernel.registry.find(id)) : given
        const options = { signal: signalOf(c), ...joinTrace(headerOf(c, 'traceparent')) }
        // The call comes from no plugin, so the path finds no service for it.
        return answer(c, await host.tryCall(id, input, options))
      },
    },
    {
      method: 'GET',
      path: '/capabilities',
      right: 'call',
      summary: 'List the capabilities, with their schemas',
      handle: () => json(host.capabilities()),
    },
  ]
}

function eventRoutes({ kernel }: AnyHost, { closing }: ApiOptions): Route[] {
  const streams = new EventStreams(kernel.bus, closing)
  return [
    {
      method: 'POST',
      path: '/events/:topic',
      right: 'call',
      summary: 'Emit an event, with the body as its payload',
      async handle(c, body): Promise<Response> {
        const topic = c.req.param('topic') as string
        // Plugins believe what they hear under these topics.
        if (isHostTopic(topic)) throw new Fault('denied', `Only the host emits ${clip(topic, 80)}.`)
        const payload = (await body.value()) ?? null
        const envelope = new Envelope(topic, payload, 'host', joinTrace(headerOf(c, 'traceparent')))
        await kernel.bus.emit(envelope)
        return json({ id: envelope.event.id, traceId: envelope.event.traceId }, 202)
      },
    },
    {
      method: 'GET',
      path: '/events',
      right: 'call',
      summary: 'Follow the events that match ?topic=PATTERN, as server-sent events',
      handle(c, _, right): Response {
        const patterns = (c.req.queries('topic') ?? ['*']).map(checkPattern)
        if (patterns.length > MAX_PATTERNS) throw new Fault('too-large', `Give at most ${MAX_PATTERNS} patterns.`)
        const mayHear = (topic: string): boolean => right === 'admin' || !isHostTopic(topic)
        const barred = patterns.find((pattern) => !mayHear(pattern))
        if (barred) throw new Fault('denied', `${barred} is the host's own, and needs the token that administers.`)
        // Hono answers HEAD by dropping the body, which would leave the stream open for good.
        if (c.req.method === 'HEAD') return new Response()
        return streams.open((topic) => patterns.some((pattern) => matches(pattern, topic)) && mayHear(topic))
      },
    },
  ]
}

function healthRoutes({ kernel }: AnyHost, { closing }: ApiOptions): Route[] {
  return [
    { method: 'GET', path: '/health', right: 'none', summary: 'Whether it is alive', handle: () => json({ ok: true }) },
    {
      method: 'GET',
      path: '/health/ready',
      right: 'none',
      summary: 'Whether it takes calls',
      handle: () => (closing?.aborted || kernel.closed ? json({ ok: false }, 503) : json({ ok: true })),
    },
  ]
}
