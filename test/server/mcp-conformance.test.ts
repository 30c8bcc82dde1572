import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { setTimeout } from 'node:timers/promises'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { ROOT } from '../support/host.ts'
import { serving } from './serving.ts'

/** All of the suite's scenarios for tools, but for sampling and elicitation, which no plugin can ask for. */
const SCENARIOS = [
  ...['server-initialize', 'ping', 'logging-set-level', 'tools-list', 'json-schema-2020-12'],
  ...['simple-text', 'image', 'audio', 'embedded-resource', 'mixed-content'].map((what) => `tools-call-${what}`),
  ...['with-logging', 'error', 'with-progress'].map((what) => `tools-call-${what}`),
  ...['server-sse-multiple-streams', 'dns-rebinding-protection'],
]

const image = { type: 'image', mimeType: 'image/png', data: Uint8Array.of(0x89, 0x50, 0x4e, 0x47) }
const resource = { type: 'resource', resource: { uri: 'test://resource', mimeType: 'text/plain', text: 'Text' } }
const thrice = async (step) => {
  for (const progress of [0, 50, 100]) await setTimeout(20, await step(progress))
  return 'Done'
}

/** The tools that the scenarios call, by the ids that come to their names. */
const TOOLS = {
  'test.simple_text': () => 'This is a simple text response for testing.',
  'test.image_content': () => ({ content: [image] }),
  'test.audio_content': () => ({ content: [{ type: 'audio', mimeType: 'audio/wav', data: Uint8Array.of(1) }] }),
  'test.embedded_resource': () => ({ content: [resource] }),
  'test.multiple_content_types': () => ({ content: [{ type: 'text', text: 'Three' }, image, resource] }),
  'test.error_handling': () => Promise.reject(new Error('It failed')),
  'test.tool_with_logging': (_, { call }) => thrice((step) => call('log.write', { message: `At ${step}` })),
  'test.tool_with_progress': (_, context) => thrice((progress) => context.progress({ progress, total: 100 })),
}

const DRAFT_2020 = {
  $schema: 'https://json-schema.org/draft/2020-12/schema',
  type: 'object',
  $defs: { address: { type: 'object', properties: { street: { type: 'string' }, city: { type: 'string' } } } },
  properties: { name: { type: 'string' }, address: { $ref: '#/$defs/address' } },
  additionalProperties: false,
}

/** The suite cannot send a token, so this adds one and changes nothing else. */
async function withToken({ url, token }) {
  const relay = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` }
    const onward = request(url + incoming.url, { method: incoming.method, headers }, (answer) => {
      outgoing.writeHead(answer.statusCode, answer.headers).flushHeaders()
      answer.on('error', () => outgoing.destroy()).pipe(outgoing)
    })
    incoming.pipe(onward).on('error', () => outgoing.destroy())
  })
  await once(relay.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void relay.close().closeAllConnections())
  return `http://127.0.0.1:${relay.address().port}/mcp`
}

test("the conformance suite's scenarios for tools pass", async () => {
  const { host, server } = await serving()
  await host.use({
    name: 'test',
    version: '1.0.0',
    start(ctx) {
      for (const [id, handler] of Object.entries(TOOLS)) ctx.provide(id, handler)
      ctx.provide('json_schema_2020_12.tool', () => null, { input: DRAFT_2020 })
    },
  })
  const suite = `${ROOT}node_modules/@modelcontextprotocol/conformance/dist/index.js`
  const args = [suite, 'server', '--url', await withToken(server), '--suite', 'all']
  // It fails as a whole, since it also has scenarios for resources and prompts.
  const { stdout } = await promisify(execFile)(process.execPath, args).catch((error) => error)
  const passed = Array.from(stdout.matchAll(/ ([\w-]+): [1-9]\d* passed, 0 failed/g), ([, name]) => name)
  expect(SCENARIOS.filter((name) => !passed.includes(name))).toEqual([])
})
