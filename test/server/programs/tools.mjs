// An MCP server on the official SDK, of the older revision with the argument `legacy`.
import { fromJsonSchema, McpServer } from '@modelcontextprotocol/server'
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio'

const text = (words) => ({ content: [{ type: 'text', text: words }] })
const object = (properties) => fromJsonSchema({ type: 'object', properties, required: Object.keys(properties) })
const number = { type: 'number' }

function tools() {
  const server = new McpServer({ name: 'tools', version: '1.0.0' })
  const sum = { inputSchema: object({ a: number, b: number }), outputSchema: object({ sum: number }) }
  server.registerTool('add', { ...sum, annotations: { readOnlyHint: true } }, ({ a, b }) => ({
    ...text(String(a + b)),
    structuredContent: { sum: a + b },
  }))
  const unusual = { inputSchema: object({ word: { type: 'string', pattern: '^(?!no)' } }) }
  server.registerTool('say.it', unusual, ({ word }) => text(word))
  server.registerTool('env', {}, () => text(`${process.env.GIVEN} ${process.env.HIDDEN}`))
  server.registerTool('fail', {}, () => ({ ...text('It broke'), isError: true }))
  server.registerTool('exit', {}, () => process.exit(1))
  server.registerTool('grow', {}, () => server.registerTool('grown', {}, () => text('new')) && text('done'))
  return server
}

console.error('ready \u001b[2J')
if (process.argv[2] === 'legacy') await tools().connect(new StdioServerTransport())
else serveStdio(tools)
