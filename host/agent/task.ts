import type { Numbered } from '../journal/log.ts'
import type { CallOptions } from '../kernel/calls/call.ts'
import type { Host } from '../kernel/host.ts'
import { newId } from '../kernel/ids.ts'
import { Fault } from '../wire/fault.ts'
import { type Check, refusal } from '../wire/schema.ts'
import {
  addUsage,
  type ChatProgress,
  type ChatReply,
  type ChatRequest,
  noUsage,
  type TokenUsage,
  type ToolCall,
} from './chat.ts'
import { takeStep } from './harness.ts'
import { type Scope, valuesFor } from './scope.ts'
import type { Conversation } from './sessions/conversation.ts'
import type { EndReason, SessionEntry, Setup } from './sessions/entries.ts'
import type { OpenSession } from './sessions/open-session.ts'
import { Step, type ToolOutcome, type World } from './step.ts'
import { runCalls } from './tools/run.ts'

/** A second try may be a correction that did not help. A third of the very same call is a model that is stuck. */
const MAX_REPEATS = 3

export interface RunOptions {
  /** Cancels the step that is under way. Each open tool call still gets a result. */
  signal?: AbortSignal
  /** The reply as it is written. */
  onProgress?(progress: ChatProgress): void
  /** Each entry as it goes into the journal. */
  onEntry?(entry: Numbered<SessionEntry>): void
}

export interface TaskOutcome {
  session: string
  reason: EndReason
  /** Why it stopped, unless it is done. */
  message?: string
  /** The model's last words, if it had the last word. */
  text: string
  steps: number
  usage: TokenUsage
}

/** What an agent lends each of its tasks. */
export interface Rig {
  host: Host
  setup: Setup
  checkReply: Check
  maxSteps: number
  maxTokens: number
}

type Ending = Pick<TaskOutcome, 'reason' | 'message'>

/** The steps from one message of the user's to the answer. The limits are kept here, since the loop is not trusted. */
export class Task implements World {
  readonly conversation: Conversation
  readonly #session: OpenSession
  readonly #rig: Rig
  readonly #options: RunOptions
  readonly #traceId = newId()
  readonly #usage = noUsage()
  readonly #failures = new Map<string, number>()
  /** Tokens, as the model counts them, or else by estimate. */
  #spent = 0
  #steps = 0
  #stuck: string | undefined

  constructor(session: OpenSession, rig: Rig, options: RunOptions) {
    this.conversation = session.conversation
    this.#session = session
    this.#rig = rig
    this.#options = options
  }

  async perform(): Promise<TaskOutcome> {
    this.#emit('trace.created', {})
    let ending: Ending | undefined
    while (!ending) ending = this.#reasonToStop() ?? (await this.#step())
    this.write({ type: 'end', ...ending, at: Date.now() })
    await this.#session.flush()
    const outcome = outcomeOf(this.#session, ending, this.#steps, this.#usage)
    if (ending.reason === 'done') this.#emit('task.completed', outcome)
    else if (ending.reason !== 'cancelled') this.#emit('agent.error', ending)
    return outcome
  }

  write(entry: SessionEntry): void {
    this.#session.write(entry)
  }

  async chat(request: ChatRequest, step: Step): Promise<ChatReply> {
    const { host, setup, checkReply } = this.#rig
    const spent = this.#overBudget()
    if (spent) throw new Fault('too-large', spent.message as string)
    await this.#session.flush()
    const onProgress = (progress: unknown): void => {
      if (isProgress(progress)) this.#options.onProgress?.(progress)
    }
    const options = { ...this.#optionsFor('model', step), onProgress }
    const output = await host.call(`${setup.model}/model.chat`, request, options)
    const problems = checkReply(output)
    if (problems) throw refusal('model.chat', 'output', problems)
    const reply = completed(output as ChatReply, step.number)
    addUsage(this.#usage, reply.usage)
    this.#spent += reply.usage.input + reply.usage.output || this.conversation.tokens
    return reply
  }

  async run(calls: ToolCall[], step: Step): Promise<ToolOutcome[]> {
    const outcomes: ToolOutcome[] = []
    await runCalls(calls, {
      session: this.#session,
      signal: step.signal,
      // Each is a call of the host's own, so that a tool which spins burns none of the loop's fuel.
      invoke: ({ capability }, input, { id }) => {
        this.#emit('agent.tool.started', { call: id, tool: capability })
        return this.#rig.host.call(capability, input, this.#optionsFor('tool', step, id))
      },
      ended: (call, { ok, ms }, tool) => {
        outcomes.push({ id: call.id, ok })
        this.#emit(ok ? 'agent.tool.completed' : 'agent.tool.failed', {
          call: call.id,
          tool: tool?.capability ?? null,
          ms,
        })
        // What failed before something was changed may well succeed now.
        if (ok && tool?.effects === 'write') this.#failures.clear()
        else this.#count(call, ok)
      },
    })
    return outcomes
  }

  async #step(): Promise<Ending | undefined> {
    const { host, setup } = this.#rig
    const { signal } = this.#options
    this.#steps++
    this.write({ type: 'step', step: this.conversation.step + 1, at: Date.now() })
    this.#emit('agent.step.started', {})
    const step = new Step(this.#session.id, this)
    const scope: Scope = { role: 'loop', step, session: this.#session, signal: step.signal }
    const done = await takeStep(host, setup.loop.name, scope, { signal, traceId: this.#traceId }).catch(Fault.from)
    this.#session.closeCalls()
    if (done instanceof Fault) {
      return signal?.aborted ? CANCELLED : (this.#overBudget() ?? { reason: 'error', message: done.message })
    }
    this.write({ type: 'stepped', done })
    this.#emit('agent.step.completed', { done })
    return done ? { reason: 'done' } : undefined
  }

  #reasonToStop(): Ending | undefined {
    if (this.#options.signal?.aborted) return CANCELLED
    if (this.#stuck) return { reason: 'repeating', message: this.#stuck }
    if (this.#steps < this.#rig.maxSteps) return this.#overBudget()
    return {
      reason: 'max-steps',
      message: `The task has taken its ${this.#steps} steps. Resume it, or raise --max-steps.`,
    }
  }

  #overBudget(): Ending | undefined {
    const { maxTokens } = this.#rig
    if (this.#spent < maxTokens) return undefined
    return {
      reason: 'max-tokens',
      message: `The task has used its ${maxTokens} tokens. Resume it, or raise --max-tokens.`,
    }
  }

  #count({ name, arguments: input }: ToolCall, ok: boolean): void {
    const key = `${name} ${input}`
    if (ok) {
      this.#failures.delete(key)
      return
    }
    const count = (this.#failures.get(key) ?? 0) + 1
    this.#failures.set(key, count)
    if (count >= MAX_REPEATS) this.#stuck = `The same call to ${name.slice(0, 64)} has failed ${count} times.`
  }

  #optionsFor(role: Scope['role'], step: Step, call?: string): CallOptions {
    const { signal } = step
    return { signal, values: valuesFor({ role, step, session: this.#session, call, signal }), traceId: this.#traceId }
  }

  #emit(topic: string, facts: object): void {
    const payload = { session: this.#session.id, step: this.conversation.step, ...facts }
    this.#rig.host.kernel.bus.announce(topic, payload, { traceId: this.#traceId })
  }
}

const CANCELLED: Ending = { reason: 'cancelled', message: 'The task was cancelled.' }

export function outcomeOf(
  { id, conversation }: OpenSession,
  ending: Ending,
  steps = 0,
  usage = noUsage(),
): TaskOutcome {
  const last = conversation.messages.at(-1)
  return { session: id, ...ending, text: last?.role === 'assistant' ? last.text : '', steps, usage }
}

function isProgress(value: unknown): value is ChatProgress {
  return typeof value === 'object' && value !== null && Object.values(value).every((part) => typeof part === 'string')
}

/** A reply with the fields of the contract and no others, and with an id of its own for each call. */
function completed({ text, reasoning, calls = [], finish, usage }: Partial<ChatReply>, step: number): ChatReply {
  const ids = new Set([''])
  const unique = calls.map(({ id: given, name, arguments: input }) => {
    let id = given
    for (let count = ids.size; ids.has(id); count++) id = `call_${step}_${count}`
    ids.add(id)
    return { id, name, arguments: input }
  })
  return {
    text: text ?? '',
    ...(reasoning !== undefined && { reasoning }),
    calls: unique,
    finish: finish ?? (calls.length ? 'tools' : 'stop'),
    usage: { input: usage?.input ?? 0, output: usage?.output ?? 0, cached: usage?.cached ?? 0 },
  }
}
