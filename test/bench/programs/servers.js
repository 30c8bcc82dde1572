// One contender of server.bench.ts, in a process of its own.
const ECHO = {
  type: 'object',
  required: ['data'],
  properties: { data: { type: 'object', required: ['$bytes'], properties: { $bytes: { type: 'string' } } } },
}

async function nativeTool() {
  const { fromJsonSchema, McpServer } = await import('@modelcontextprotocol/server')
  const schemas = { inputSchema: fromJsonSchema(ECHO), outputSchema: fromJsonSchema(ECHO) }
  const echo = (input) => ({ content: [{ type: 'text', text: JSON.stringify(input) }], structuredContent: input })
  return () => {
    const server = new McpServer({ name: 'native', version: '1.0.0' })
    server.registerTool('echo_echo', schemas, echo)
    return server
  }
}

async function listen(fetch) {
  const { serve } = await import('@hono/node-server')
  serve({ fetch, port: 0, hostname: '127.0.0.1' }, ({ port }) => process.send(port))
}

const CONTENDERS = {
  async mortise() {
    const [{ createHost }, { serve }] = await Promise.all([import('mortise'), import('mortise/server')])
    const host = await createHost()
    await host.load('test/plugins/echo')
    await host.load('test/plugins/probe-rust')
    const { url } = await serve(host, { port: 0, token: 'token' })
    process.on('message', () => {
      globalThis.gc()
      process.send(process.memoryUsage())
    })
    process.send(Number(new URL(url).port))
  },
  async hono() {
    const { Hono } = await import('hono')
    await listen(new Hono().post('/call/echo.echo', async (c) => c.json(await c.req.json())).fetch)
  },
  async 'sdk-http'() {
    const { createMcpHandler } = await import('@modelcontextprotocol/server')
    const handler = createMcpHandler(await nativeTool())
    await listen((request) => handler.fetch(request))
  },
  async 'sdk-stdio'() {
    const { serveStdio } = await import('@modelcontextprotocol/server/stdio')
    serveStdio(await nativeTool())
  },
}

process.on('disconnect', () => process.exit())
await CONTENDERS[process.argv[2]]()
