import type { ProvideOptions } from '../kernel/trusted/types.ts'

type Shape = Record<string, unknown>

const text = { type: 'string' }
const flag = { type: 'boolean' }
const count = { type: 'integer', minimum: 0 }
const list = (items: Shape): Shape => ({ type: 'array', items })
const object = (required: Shape, optional: Shape = {}): Shape => ({
  type: 'object',
  required: Object.keys(required),
  properties: { ...required, ...optional },
})

const call = object({ id: text, name: text, arguments: text })
const message = object(
  { role: { enum: ['user', 'assistant', 'tool'] }, text },
  { reasoning: text, calls: list(call), call: text },
)
const finish = { enum: ['stop', 'tools', 'length', 'filtered'] }
/** What the loop adds to a session is an instruction, and never data in bulk. */
const instruction = { type: 'string', minLength: 1, maxLength: 100_000 }

/**
 * The agent's capabilities, with their JSON Schemas. A plugin that provides one can copy it into its manifest.
 *
 * @example
 * ctx.provide('policy.check', check, CONTRACTS['policy.check'])
 */
export const CONTRACTS = {
  'agent.step': {
    description: 'Takes one step in a session, through session.*',
    input: object(
      {
        session: text,
        step: count,
        last: { enum: ['user', 'assistant', 'tool'] },
        tokens: count,
        window: count,
      },
      { finish },
    ),
    output: object({ done: flag }),
  },
  'model.chat': {
    description: "Gives the model's reply to a conversation",
    input: object({
      system: text,
      messages: list(message),
      tools: list(object({ name: text, description: text, parameters: { type: 'object' } })),
      settings: { type: 'object' },
    }),
    output: object(
      { text },
      {
        reasoning: text,
        // Each call gets a result and a place in the log, so a reply may not hold any number.
        calls: { ...list(call), maxItems: 128 },
        finish,
        usage: object({}, { input: count, output: count, cached: count }),
      },
    ),
  },
  'policy.check': {
    description: 'May refuse a call to a tool, or what a tool is about to do. It cannot approve',
    input: object(
      {
        kind: { enum: ['tool', 'write', 'fetch', 'shell', 'unsandboxed', 'restart'] },
        plugin: text,
        capability: text,
        target: text,
        input: {},
      },
      { session: text },
    ),
    output: { ...object({}, { refuse: text }), type: ['object', 'null'] },
    effects: 'read',
  },
  'memory.save': { description: 'Remembers something for later sessions', input: object({ title: text, text }) },
  'memory.search': {
    description: 'Recalls what was saved',
    input: object({ query: text }, { limit: count }),
    effects: 'read',
  },
  'memory.forget': { description: 'Deletes one memory', input: object({ title: text }) },
  'session.ask': {
    description: 'Sends the conversation to the model, and adds its reply',
    output: object({ text, finish, calls: list(object({ id: text, name: text })) }),
  },
  'session.run': {
    description: 'Runs the open tool calls, or those with the given ids, and adds their results',
    input: { ...object({}, { calls: list(text) }), type: ['object', 'null'] },
    output: list(object({ id: text, ok: flag })),
  },
  'session.say': { description: 'Adds a message to the model from the loop', input: object({ text: instruction }) },
  'session.compact': {
    description: "Replaces all but about the latest `keep` tokens with the model's summary",
    input: object({ keep: count, instructions: instruction }),
    output: object({ dropped: count }),
  },
  'session.read': {
    description: 'Gives the messages from one index up to another. A negative index counts from the end',
    input: object({ from: { type: 'integer' } }, { to: { type: 'integer' } }),
    output: list(message),
    effects: 'read',
  },
  'session.result': {
    description: 'Reads on in a tool result that was trimmed',
    input: object({ result: count }, { offset: { ...count, description: 'In characters' } }),
    output: text,
    effects: 'read',
  },
} as const satisfies Record<string, ProvideOptions>
