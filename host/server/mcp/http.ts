import type { Host } from '../../kernel/host.ts'
import type { Right } from '../types.ts'
import { Catalog } from './catalog.ts'
import {
  createMcpHandler,
  isInitializeRequest,
  isLegacyRequest,
  ProtocolErrorCode,
  WebStandardStreamableHTTPServerTransport as Transport,
} from './sdk.ts'
import { toolServer, withNotices } from './server.ts'

/** Clients seldom end their sessions. Past this many the longest unused goes, and its client opens another. */
const MAX_SESSIONS = 256

const refusal = (status: number, code: number, message: string): Response =>
  Response.json({ jsonrpc: '2.0', id: null, error: { code, message } }, { status })

/**
 * MCP over Streamable HTTP, for those who have one right. The current revision has no state. The older ones get
 * sessions, without which they could neither cancel a call nor hear of a changed list.
 */
export class McpEndpoint {
  readonly #catalog: Catalog
  readonly #newServer: () => ReturnType<typeof toolServer>
  readonly #stateless: ReturnType<typeof createMcpHandler>
  /** In the order of their last use. */
  readonly #sessions = new Map<string, Transport>()

  constructor(host: Host, right: Right) {
    this.#catalog = new Catalog(host)
    this.#newServer = (): ReturnType<typeof toolServer> => toolServer(host, this.#catalog, { logs: right === 'admin' })
    this.#stateless = createMcpHandler(this.#newServer, { legacy: 'reject' })
    this.#catalog.listeners.add(() => this.#stateless.notify.toolsChanged())
  }

  async answer(request: Request, body: string | undefined): Promise<Response> {
    let parsedBody: unknown
    try {
      parsedBody = body === undefined ? undefined : JSON.parse(body)
    } catch {
      return refusal(400, ProtocolErrorCode.ParseError, 'The body is not JSON.')
    }
    if (!(await isLegacyRequest(request, parsedBody))) return this.#stateless.fetch(request, { parsedBody })

    const id = request.headers.get('mcp-session-id')
    if (isInitializeRequest(parsedBody)) return (await this.#openSession()).handleRequest(request, { parsedBody })
    if (id === null) return refusal(400, ProtocolErrorCode.InvalidRequest, 'Send initialize, and then Mcp-Session-Id.')
    const session = this.#sessions.get(id)
    if (!session)
      return refusal(404, ProtocolErrorCode.InvalidRequest, 'That session has ended. Send initialize again.')
    this.#sessions.delete(id)
    this.#sessions.set(id, session)
    return session.handleRequest(request, { parsedBody })
  }

  async close(): Promise<void> {
    this.#catalog.close()
    await Promise.all([this.#stateless.close(), ...Array.from(this.#sessions.values(), (session) => session.close())])
  }

  async #openSession(): Promise<Transport> {
    const id = crypto.randomUUID()
    const session = new Transport({ sessionIdGenerator: (): string => id })
    session.onclose = (): unknown => this.#sessions.delete(id)
    this.#sessions.set(id, session)
    if (this.#sessions.size > MAX_SESSIONS) await this.#sessions.values().next().value?.close()
    await withNotices(this.#newServer(), this.#catalog).connect(session)
    return session
  }
}
