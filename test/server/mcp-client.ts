import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { onTestFinished } from 'vitest'
import { ROOT, tempFolder } from '../support/host.ts'

export const HANDSHAKES = { older: 'legacy', current: { pin: '2026-07-28' } }

/** The official client. `changes` gets the names of the tools each time that it is told of a new list. */
export async function connected(transport, handshake = 'older') {
  const changes = []
  const onChanged = (_, tools) => changes.push(tools.map(({ name }) => name))
  const options = {
    versionNegotiation: { mode: HANDSHAKES[handshake] },
    listChanged: { tools: { onChanged, debounceMs: 0 } },
  }
  const client = new Client({ name: 'test', version: '1.0.0' }, options)
  onTestFinished(() => client.close())
  await client.connect(transport)
  const call = (name, input, options) => client.callTool({ name, arguments: input }, options)
  return { client, changes, call }
}

export const overHttp = ({ url, token }) =>
  new StreamableHTTPClientTransport(new URL('/mcp', url), {
    requestInit: { headers: { authorization: `Bearer ${token}` } },
  })

export const overStdio = (args, options) =>
  new StdioClientTransport({
    command: process.execPath,
    args: [`${ROOT}dist/host/cli/main.js`, 'mcp', '--data-dir', tempFolder(), ...args],
    stderr: 'ignore',
    ...options,
  })
