import { type Awaitable, perform, type Steps, wait } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import { clip } from '../../wire/problem.ts'
import type { Call } from '../calls/call.ts'
import type { Offer } from '../calls/registry.ts'
import { Envelope } from './envelope.ts'
import type { Listener } from './listener.ts'
import { inOrder, Subscriptions } from './subscriptions.ts'

/** The payload of `hook.before` and `hook.after`. */
export interface HookedCall {
  capability: string
  caller: string
  input: unknown
  /** Only after the call. */
  output?: unknown
}

export type HookReply = { input: unknown } | { output: unknown } | { veto: string } | null | undefined

/** The plugins that may rewrite or veto calls, by the capabilities that they hook. */
export class Hooks extends Subscriptions {
  around(call: Call, proceed: () => Awaitable<unknown>): Awaitable<unknown> {
    const hooks = isFromHook(call) ? [] : this.of(call)
    return hooks.length ? perform(run(hooks, call, proceed)) : proceed()
  }

  of(call: Call): Listener[] {
    const { capability, plugin, listing } = call.offer as Offer
    const owner = plugin?.name ?? listing?.plugin
    // By both of its names, so that calling it by the other one is no way round.
    const named = [...this.find(capability.id), ...this.find(owner ? `${owner}/${capability.id}` : call.capability)]
    return inOrder(named).filter(({ recipient }) => !call.escapes(recipient.name))
  }
}

export const isFromHook = ({ parent }: Call): boolean =>
  parent?.kind === 'event' && parent.capability.startsWith('hook.')

function* run(hooks: Listener[], call: Call, proceed: () => Awaitable<unknown>): Steps<unknown> {
  const facts = { capability: (call.offer as Offer).capability.id, caller: call.caller }
  for (const hook of hooks) {
    const reply = yield* ask(hook, 'before', { ...facts, input: call.input }, call)
    if ('input' in reply) call.input = reply.input
  }
  let output = yield* wait(proceed())
  for (const hook of hooks) {
    const reply = yield* ask(hook, 'after', { ...facts, input: call.input, output }, call)
    if ('output' in reply) output = reply.output
  }
  return output
}

function* ask({ recipient }: Listener, when: string, payload: HookedCall, call: Call): Steps<object> {
  const veto = (reason: string): Fault =>
    new Fault('denied', `${recipient.name} vetoed the call to ${payload.capability}: ${clip(reason, 2000)}`, {
      details: { hook: recipient.name, when },
    })
  let reply: unknown
  try {
    const pending = recipient.deliver(new Envelope(`hook.${when}`, payload, 'host', call), call)
    reply = (pending instanceof Promise ? yield* wait(call.await(pending)) : pending) ?? {}
  } catch (error) {
    const fault = Fault.from(error)
    throw call.stopped ?? (fault.code === 'deadlock' ? fault : veto(`its hook failed: ${fault.message}`))
  }
  if (typeof reply !== 'object' || !reply) throw veto('its hook gave a reply that is neither nil nor a map.')
  if ('veto' in reply) throw veto(typeof reply.veto === 'string' ? reply.veto : 'it gave no reason.')
  return reply
}
