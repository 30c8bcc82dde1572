import { Fault } from '../fault.ts'
import { trap } from '../globals/clock.ts'
import type { Event, HookedCall, Plugin } from '../plugin.ts'
import { ctx } from './context.ts'
import { describe, encodeFault, isOutOfMemory } from './failure.ts'
import { entries, log } from './host.ts'
import { type Outcome, settle } from './loop.ts'
import { pending } from './pending.ts'
import { decode, type Encoded, encode } from './value.ts'

/** The contract's `guest`. A function whose result is an error throws the fault. */
interface Guest {
  lifecycle(phase: string, input: Encoded): Encoded
  invoke(capability: string, input: Encoded): Encoded
  onEvent(topic: string, payload: Encoded, meta: Encoded): Encoded
}

type AnyPlugin = Plugin<{ capabilities: Record<string, { input: unknown; output: unknown }>; config: unknown }>

export function serve(plugin: AnyPlugin): Guest {
  if (typeof plugin !== 'object' || !plugin) throw new TypeError('The default export must be definePlugin({ ... })')
  const { capabilities = {} } = plugin
  return {
    // The answer to `init` is a null in JSON. That asks for JSON, which the engine reads natively.
    lifecycle: (phase, input) => enter((value) => runPhase(plugin, phase, value), input),
    invoke: (capability, input) => enter(capabilities[capability] ?? unhandled(capability), input),
    onEvent: (topic, payload, meta) =>
      enter((value) => deliver(plugin, { ...(decode(meta) as Event), topic, payload: value }), payload),
  }
}

/** One entry from the host, from the encoded input to the encoded reply. */
function enter(handler: (input: unknown, context: typeof ctx) => unknown, input: Encoded): Encoded {
  entries.count++
  let result: unknown
  try {
    result = handler(decode(input), ctx)
  } catch (error) {
    result = Promise.reject(error)
  }
  try {
    if (pending.work || typeof (result as PromiseLike<unknown>)?.then === 'function') result = wait(result)
    return encode(result)
  } catch (error) {
    throw isOutOfMemory(error) ? crash(error) : encodeFault(error)
  }
}

function wait(result: unknown): unknown {
  let outcome: Outcome
  try {
    outcome = settle(result)
  } catch (error) {
    return crash(error)
  }
  pending.work = false
  if (outcome.ok) return outcome.value
  throw outcome.error
}

/** Ends the instance, as an error that nothing catches ends a process. */
function crash(error: unknown): never {
  try {
    log('fatal', error === null ? 'out of memory' : describe(error))
  } finally {
    trap()
  }
}

function unhandled(capability: string): never {
  throw encodeFault(
    new Fault('not-implemented', `${capability} is in the manifest, but definePlugin has no handler for it.`),
  )
}

async function runPhase(plugin: AnyPlugin, phase: string, input: unknown): Promise<unknown> {
  switch (phase) {
    case 'init':
      ctx.config = input ?? {}
      return void (await plugin.init?.(ctx))
    case 'configure':
      await plugin.configure?.(input ?? {}, ctx)
      ctx.config = input ?? {}
      return
    case 'restore':
      return void (await plugin.restore?.(input, ctx))
    case 'start':
    case 'health':
    case 'stop':
      return void (await plugin[phase]?.(ctx))
    case 'save':
      return plugin.save?.(ctx)
  }
}

function deliver({ events = {}, hooks }: AnyPlugin, event: Event): unknown {
  const { topic, payload } = event
  if (topic === 'hook.before') return hooks?.before?.(payload as HookedCall, ctx)
  if (topic === 'hook.after') return hooks?.after?.(payload as HookedCall & { output: unknown }, ctx)
  const matches = (pattern: string): boolean => pattern.endsWith('*') && topic.startsWith(pattern.slice(0, -1))
  const key = Object.hasOwn(events, topic) ? topic : Object.keys(events).find(matches)
  return key === undefined ? null : events[key](event, ctx)
}
