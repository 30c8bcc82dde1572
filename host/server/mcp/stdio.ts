import type { Host } from '../../kernel/host.ts'
import { Catalog } from './catalog.ts'
import { LineTransport } from './lines.ts'
import { serveStdio } from './sdk.ts'
import { toolServer, withNotices } from './server.ts'

/** Serves MCP on this process's standard input and output, until it is closed. */
export function serveOverStdio(host: Host, only?: readonly string[]): { close(): Promise<void> } {
  const catalog = new Catalog(host, only)
  const connection = serveStdio(() => withNotices(toolServer(host, catalog, { logs: true }), catalog), {
    transport: new LineTransport(process.stdin, process.stdout),
    onerror: (error) => host.kernel.warn('host', `MCP: ${error.message}`),
  })
  return {
    async close(): Promise<void> {
      catalog.close()
      await connection.close()
    },
  }
}
