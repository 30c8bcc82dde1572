import { now } from '../../kernel/time.ts'
import { Fault } from '../../wire/fault.ts'
import { parse, stringify } from '../../wire/json.ts'
import { suggest } from '../../wire/nearest.ts'
import { clip } from '../../wire/problem.ts'
import type { ToolCall } from '../chat.ts'
import type { EntryOf, Tool } from '../sessions/entries.ts'
import type { OpenSession } from '../sessions/open-session.ts'

/** Enough to hide the latency of a batch of reads, and few enough instances to hold in memory. */
export const MAX_AT_ONCE = 10

type Result = EntryOf<'result'>

export interface Runner {
  session: OpenSession
  signal: AbortSignal
  invoke(tool: Tool, input: unknown, call: ToolCall): Promise<unknown>
  /** Told as each result is written. */
  ended(call: ToolCall, result: Result, tool: Tool | undefined): void
}

/** Runs calls in order, but for neighbours that do not write, which run together. Results are written in call order. */
export async function runCalls(calls: ToolCall[], runner: Runner): Promise<void> {
  const { session, signal } = runner
  const tools = session.conversation.setup?.tools ?? []
  const toolOf = (call: ToolCall): Tool | undefined => tools.find(({ name }) => name === call.name)

  const resultOf = async (call: ToolCall): Promise<Result> => {
    const start = now()
    const result = (ok: boolean, text: string): Result => {
      const ms = Math.round(now() - start)
      return { type: 'result', call: call.id, ok, text: text.toWellFormed(), ms }
    }
    try {
      const tool = toolOf(call)
      if (!tool) throw noSuchTool(call, tools)
      const output = await runner.invoke(tool, inputOf(call, tool), call)
      return result(true, typeof output === 'string' ? output : stringify(output))
    } catch (error) {
      const { code, message } = Fault.from(error)
      return result(false, signal.aborted ? CANCELLED : `Error (${code}): ${message}`)
    }
  }

  for (const group of groupsOf(calls, (call) => toolOf(call)?.effects === 'write')) {
    if (signal.aborted) return
    session.write({ type: 'start', calls: group.map(({ id }) => id) })
    // After a crash, only this tells a call that may have acted from one that cannot have.
    await session.flush()
    const results = limited(group, resultOf)
    for (const [index, call] of group.entries()) {
      const result = await results[index]
      session.write(result)
      runner.ended(call, result, toolOf(call))
    }
  }
}

const CANCELLED = 'This call was cancelled, and may have done part of its work.'

function groupsOf(calls: ToolCall[], writes: (call: ToolCall) => boolean): ToolCall[][] {
  const groups: ToolCall[][] = []
  for (const [index, call] of calls.entries()) {
    if (index === 0 || writes(call) || writes(calls[index - 1])) groups.push([call])
    else groups[groups.length - 1].push(call)
  }
  return groups
}

/** Starts the first few, and each further one as another ends. */
function limited<Item, T>(items: Item[], work: (item: Item) => Promise<T>): Promise<T>[] {
  const waiting: (() => void)[] = []
  return items.map(async (item, index) => {
    if (index >= MAX_AT_ONCE) await new Promise<void>((resolve) => waiting.push(resolve))
    const result = await work(item)
    waiting.shift()?.()
    return result
  })
}

function inputOf(call: ToolCall, { wrapped }: Tool): unknown {
  try {
    const input = parse(call.arguments.trim() || '{}', 'input')
    return wrapped ? (input as { input?: unknown } | null)?.input : input
  } catch (error) {
    throw new Fault('invalid-input', `The arguments must be one JSON object. ${Fault.from(error).message}`)
  }
}

function noSuchTool({ name }: ToolCall, tools: Tool[]): Fault {
  const names = tools.map((tool) => tool.name)
  const asked = clip(name, 100)
  return new Fault('not-found', `There is no tool called ${asked}.${suggest(asked, names)}`)
}
