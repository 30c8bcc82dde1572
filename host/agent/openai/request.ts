import type { ChatRequest, Message } from '../chat.ts'

/** Messages never change, so each is converted once however long its session grows. */
const converted = new WeakMap<Message, object>()

/** The body of a request for a chat completion. With `thinks`, each reply goes back with its reasoning, even if empty. */
export function bodyOf({ system, messages, tools, settings }: ChatRequest, thinks: boolean): object {
  const convert = (message: Message): object => {
    let known = converted.get(message)
    if (!known) {
      known = messageOf(message, thinks)
      converted.set(message, known)
    }
    return known
  }
  // The messages come last, since they are the only part that grows.
  return {
    ...settings,
    stream: true,
    stream_options: { include_usage: true },
    tools: tools.length ? tools.map((tool) => ({ type: 'function', function: tool })) : undefined,
    messages: [...(system ? [{ role: 'system', content: system }] : []), ...messages.map(convert)],
  }
}

function messageOf(message: Message, thinks: boolean): object {
  const { role, text: content } = message
  if (role === 'user') return { role, content }
  if (role === 'tool') return { role, content, tool_call_id: message.call }
  const calls = (message.calls ?? []).map(({ id, name, arguments: input }) => ({
    id,
    type: 'function',
    function: { name, arguments: isJson(input) ? input : '{}' },
  }))
  const reasoning = message.reasoning ?? (thinks ? '' : undefined)
  return { role, content, reasoning_content: reasoning, tool_calls: calls.length ? calls : undefined }
}

/** Some servers parse the arguments of past calls, and one malformed call would fail every later request. */
function isJson(text: string): boolean {
  try {
    JSON.parse(text)
    return true
  } catch {
    return false
  }
}
