import { isUtf8 } from 'node:buffer'
import { isMapping } from '../../kernel/fields.ts'
import type { Host } from '../../kernel/host.ts'
import { newId } from '../../kernel/ids.ts'
import type { LogEntry } from '../../kernel/kernel.ts'
import type { Disposer } from '../../kernel/scope.ts'
import { now } from '../../kernel/time.ts'
import { VERSION } from '../../kernel/version.ts'
import { Fault } from '../../wire/fault.ts'
import { fromJson, stringify } from '../../wire/json.ts'
import { suggest } from '../../wire/nearest.ts'
import { clip } from '../../wire/problem.ts'
import { joinTrace, type RemoteOptions } from '../api/trace-parent.ts'
import type { Catalog } from './catalog.ts'
import { failureOf, resultOf } from './results.ts'
import {
  type CallToolResult,
  LOG_LEVEL_META_KEY,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
} from './sdk.ts'

type Request = ServerContext['mcpReq']

/** A call may report this many times at once, and then once in each interval. Nothing else bounds what is buffered. */
const PROGRESS = { burst: 100, intervalMs: 20 }
const MAX_PROGRESS_LENGTH = 1000

/** MCP's levels in their order, and where ours stand among them. */
const LEVELS = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'] as const
const RANKS = { debug: 0, info: 1, warn: 3, error: 4, fatal: 5 }

const ignore = (): void => {}

/** One client's server. With `logs`, a client that sets a level gets what plugins log in the course of its calls. */
export function toolServer(host: Host, catalog: Catalog, { logs }: { logs: boolean }): Server {
  const capabilities = { tools: { listChanged: true }, ...(logs && { logging: {} }) }
  const server = new Server({ name: 'mortise', version: VERSION }, { capabilities })
  let sessionLevel: unknown
  if (logs) {
    server.setRequestHandler('logging/setLevel', ({ params }) => {
      sessionLevel = params.level
      return {}
    })
  }
  server.setRequestHandler('tools/list', () => ({ tools: catalog.tools() }))
  // The SDK checks the request of a registered handler twice and its result once, which takes longer than a small call.
  server.fallbackRequestHandler = async ({ method, params }, { mcpReq, http }): Promise<CallToolResult> => {
    if (method !== 'tools/call') throw new ProtocolError(ProtocolErrorCode.MethodNotFound, 'Method not found')
    const { name, arguments: given = {} } = params ?? {}
    if (typeof name !== 'string' || !isMapping(given)) {
      throw new ProtocolError(
        ProtocolErrorCode.InvalidParams,
        'tools/call takes a name, and its arguments as an object.',
      )
    }
    const { id, wrapped, tool } = catalog.find(name) ?? unknownTool(name, catalog)
    const options: RemoteOptions = {
      signal: mcpReq.signal,
      onProgress: progressTo(mcpReq),
      ...joinTrace(mcpReq._meta?.traceparent ?? http?.req?.headers.get('traceparent')),
    }
    const level = logs && (sessionLevel ?? (mcpReq.envelope as Record<string, unknown>)?.[LOG_LEVEL_META_KEY])
    const stopLogs = level ? forwardLogs(host, mcpReq, options, level) : undefined
    try {
      const stray = wrapped ? Object.keys(given).find((key) => key !== 'input') : undefined
      if (stray !== undefined) {
        throw new Fault('invalid-input', `${name} has no argument ${clip(stray, 100)}. Give its whole input as input.`)
      }
      const value = await host.call(id, fromJson(wrapped ? given.input : given), options)
      // Extism has only bytes, and most of its plugins mean them as text.
      const isText =
        value instanceof Uint8Array &&
        host.kernel.registry.find(id)?.plugin?.release.driver?.kind === 'extism' &&
        isUtf8(value)
      return resultOf(isText ? new TextDecoder().decode(value) : value, tool)
    } catch (error) {
      return failureOf(Fault.from(error))
    } finally {
      stopLogs?.()
    }
  }
  return server
}

/** Keeps a server that lasts told of changes to the list. */
export function withNotices(server: Server, catalog: Catalog): Server {
  const notify = (): unknown => server.sendToolListChanged().catch(ignore)
  catalog.listeners.add(notify)
  server.onclose = (): unknown => catalog.listeners.delete(notify)
  return server
}

function unknownTool(name: string, catalog: Catalog): never {
  const names = catalog.tools().map((tool) => tool.name)
  const asked = clip(name, 100)
  throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${asked}.${suggest(asked, names)}`)
}

/** A plugin may report any value. MCP wants a number that rises, so a report that has none counts as one more. */
function progressTo(request: Request): RemoteOptions['onProgress'] {
  const progressToken = request._meta?.progressToken
  if (progressToken === undefined) return undefined
  const start = now()
  let sent = 0
  let last = -Infinity
  return (value): void => {
    if (sent >= PROGRESS.burst + (now() - start) / PROGRESS.intervalMs) return
    const fields = isMapping(value) ? value : { progress: value }
    const counted = Number.isFinite(fields.progress)
    const progress = counted ? (fields.progress as number) : Math.max(last, 0) + 1
    if (progress <= last) return
    const words = fields.message ?? (counted ? undefined : value)
    const params = {
      progressToken,
      progress,
      ...(counted && Number.isFinite(fields.total) && { total: fields.total }),
      ...(words != null && {
        message: clip(typeof words === 'string' ? words : stringify(words), MAX_PROGRESS_LENGTH),
      }),
    }
    last = progress
    sent++
    request.notify({ method: 'notifications/progress', params }).catch(ignore)
  }
}

function forwardLogs(host: Host, request: Request, options: RemoteOptions, least: unknown): Disposer {
  options.traceId ??= newId()
  return host.kernel.bus.tap(({ event }) => {
    if (event.topic !== 'log.written' || event.traceId !== options.traceId) return
    const { plugin, level, message } = event.payload as LogEntry
    if (RANKS[level] < LEVELS.indexOf(least as never)) return
    const params = { level: LEVELS[RANKS[level]], logger: plugin, data: message }
    request.notify({ method: 'notifications/message', params }).catch(ignore)
  })
}
