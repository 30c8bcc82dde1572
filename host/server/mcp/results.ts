import { isMapping } from '../../kernel/fields.ts'
import { toBase64 } from '../../wire/base64.ts'
import type { Fault } from '../../wire/fault.ts'
import { fromJson, stringify, toJson } from '../../wire/json.ts'
import { clip } from '../../wire/problem.ts'
import { type CallToolResult, isCallToolResult, type Tool } from './sdk.ts'

const text = (words: string): CallToolResult['content'] => [{ type: 'text', text: words }]

/** A capability's value as a tool's result. */
export function resultOf(value: unknown, { outputSchema }: Tool): CallToolResult {
  if (typeof value === 'string') return { content: text(value) }
  const blocks = !outputSchema && blocksIn(value)
  if (blocks) return blocks
  const json = toJson(value)
  const content = text(JSON.stringify(json))
  return isMapping(json) ? { content, structuredContent: json } : { content }
}

/** A fault is a result, and no error of the protocol's, so that the model reads it and can do better. */
export function failureOf(fault: Fault): CallToolResult {
  // The host's messages repeat their details. A plugin's own has its code only there.
  const own = fault.code === 'failed' && fault.details !== undefined ? `\n${clip(stringify(fault.details), 2000)}` : ''
  return { isError: true, content: text(`${fault.code}: ${fault.message}${own}`) }
}

/** A tool's result as a capability's value: the reverse of `resultOf`. */
export function valueIn({ content = [], structuredContent }: CallToolResult): unknown {
  if (structuredContent !== undefined) return fromJson(structuredContent, 'output')
  if (content.length === 0) return null
  return content.length === 1 && content[0].type === 'text' ? content[0].text : { content }
}

/** `{ content: [...] }` in MCP's own form is passed on, so that a plugin can answer with an image or a sound. */
function blocksIn(value: unknown): CallToolResult | undefined {
  if (!isMapping(value) || !Array.isArray(value.content) || Object.keys(value).length > 1) return undefined
  const content = value.content.map((block) =>
    toJson(block?.data instanceof Uint8Array ? { ...block, data: toBase64(block.data) } : block),
  )
  const result = { content }
  return content.length && isCallToolResult(result) ? result : undefined
}
