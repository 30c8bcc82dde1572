// All that Mortise uses of the official SDK. The build bundles this file alone, to a thirtieth of what the packages
// take when installed.
export { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
export { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
export type { CallToolResult, JSONRPCMessage, ServerContext, Tool, Transport } from '@modelcontextprotocol/server'
export {
  createMcpHandler,
  isCallToolResult,
  isInitializeRequest,
  isLegacyRequest,
  LOG_LEVEL_META_KEY,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server'
export { serveStdio } from '@modelcontextprotocol/server/stdio'
