import { createInterface } from 'node:readline'
import type { Readable } from 'node:stream'
import { VERSION } from '../../kernel/version.ts'
import type { McpEntry } from '../../project/project.ts'
import { Fault } from '../../wire/fault.ts'
import { MAX_BODY } from '../api/intake.ts'
import { Client, StdioClientTransport, StreamableHTTPClientTransport } from './sdk.ts'

export interface Handlers {
  /** A line that the server's process wrote to stderr. */
  onLine(line: string): void
  onToolsChanged(): void
  onClose(): void
}

/** Starts a server's process, or reaches its URL. */
export async function connect(entry: McpEntry, handlers: Handlers, timeout: number): Promise<Client> {
  const { name, url, command = '', args, cwd } = entry
  const expand = (table: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(table).map(([key, text]) => [key, withVariables(text, name)]))
  // The process gets only PATH, HOME and the like, beside its own `env`.
  const transport = url
    ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: expand(entry.headers) } })
    : new StdioClientTransport({ command, args, cwd, env: expand(entry.env), stderr: 'pipe', maxBufferSize: MAX_BODY })
  if (transport instanceof StdioClientTransport)
    createInterface(transport.stderr as Readable).on('line', handlers.onLine)
  const client = new Client(
    { name: 'mortise', version: VERSION },
    {
      versionNegotiation: { mode: 'auto', probe: { timeoutMs: timeout / 2 } },
      listChanged: { tools: { autoRefresh: false, debounceMs: 50, onChanged: handlers.onToolsChanged } },
    },
  )
  try {
    await client.connect(transport, { timeout })
  } catch (error) {
    await client.close()
    const advice = `Check its ${url ? 'url and headers' : 'command'} under mcp: in mortise.yaml.`
    throw new Fault('unavailable', `The MCP server ${name} cannot be reached: ${Fault.from(error).message}\n${advice}`)
  }
  client.onclose = handlers.onClose
  return client
}

/** Variables are read only now, so that no secret is written to the project's cache. */
function withVariables(text: string, server: string): string {
  return text.replace(/\$\{(\w+)\}/g, (_, name) => {
    const value = process.env[name]
    if (value === undefined)
      throw new Fault('invalid-input', `The MCP server ${server} needs ${name}. Set that variable.`)
    return value
  })
}
