import type { Call } from '../../kernel/calls/call.ts'
import type { Kernel } from '../../kernel/kernel.ts'
import { Fault } from '../../wire/fault.ts'
import { stringify } from '../../wire/json.ts'
import { counted } from '../../wire/problem.ts'
import type { Action } from './actions.ts'

/** Finding the shortest diff can take quadratic time. Past this, the new text is shown whole. */
const DIFF_MS = 500

interface Write {
  path: string
  data: string | Uint8Array
  offset?: number | null
  append?: boolean | null
}

/** What a person needs beside the target in order to decide: a diff, or else the input. */
export async function previewOf({ kind, capability, input }: Action, call: Call, kernel: Kernel): Promise<string> {
  if (kind === 'shell') return ''
  if (capability !== 'fs.write') return stringify(input, 2)
  const { path, data, offset, append } = input as Write
  const text = typeof data === 'string' ? data : asText(data)
  const place = append ? ' at its end' : typeof offset === 'number' ? ` at byte ${offset}` : ''
  if (text === undefined) return `Writes ${counted(data.length, 'byte')} of binary data${place}.`
  const added = text.replace(/^/gm, '+')
  if (place) return `Writes${place}:\n${added}`

  const old = await contentOf(path, call, kernel)
  const { structuredPatch } = await import('diff')
  const patch = old !== undefined && structuredPatch(path, path, old, text, '', '', { context: 3, timeout: DIFF_MS })
  if (!patch) return `Replaces all that it holds with:\n${added}`
  const lines = patch.hunks.flatMap((hunk) => [`@@ -${hunk.oldStart} +${hunk.newStart} @@`, ...hunk.lines])
  return lines.join('\n') || 'Nothing changes.'
}

/** Read as the writer, so the mount's rules hold. It needs no grant to read, since only the person sees this. */
async function contentOf(path: string, call: Call, kernel: Kernel): Promise<string | undefined> {
  try {
    const read = kernel.callFrom(call.from, 'fs.read', { path, encoding: 'utf8' })
    return (await kernel.registry.find('fs.read')?.run(read)) as string
  } catch (error) {
    return (Fault.from(error).details as { code?: string } | undefined)?.code === 'ENOENT' ? '' : undefined
  }
}

function asText(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes)
  } catch {
    return undefined
  }
}
