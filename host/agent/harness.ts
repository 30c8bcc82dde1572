import type { CallOptions } from '../kernel/calls/call.ts'
import type { Host } from '../kernel/host.ts'
import type { CallContext, TrustedPlugin } from '../kernel/trusted/types.ts'
import { VERSION } from '../kernel/version.ts'
import { Fault } from '../wire/fault.ts'
import { CONTRACTS } from './contracts.ts'
import { type Scope, scopeOf, valuesFor } from './scope.ts'

export const HARNESS = 'harness'

/** For whatever waits for a model or a person. Fuel still bounds it. */
const UNTIMED = { timeout: 'none' } as const

const REQUESTS = ['ask', 'run', 'say', 'compact', 'read'] as const

function scopeFor(role: Scope['role'], id: string, { values, caller }: CallContext): Scope {
  const scope = scopeOf(values)
  if (scope?.role === role) return scope
  throw new Fault('denied', `${caller} may not call ${id}: that is for the ${role} of a step that is under way.`)
}

/** Provides `session.*`. With `front`, that plugin answers what it can, and reaches the host's by the same ids. */
export function harnessPlugin(host: Host, front?: string): TrustedPlugin {
  return {
    name: HARNESS,
    version: VERSION,
    description: "The agent's sessions",
    limits: UNTIMED,
    start(ctx): void {
      for (const name of REQUESTS) {
        const id = `session.${name}` as const
        const answer = (input: never, context: CallContext): unknown => {
          const { step } = scopeFor('loop', id, context)
          const inFront = front && context.caller !== front && host.kernel.registry.find(`${front}/${id}`)
          return inFront ? context.call(`${front}/${id}`, input, { limits: UNTIMED }) : step[name](input)
        }
        ctx.provide(id, answer, CONTRACTS[id])
      }
      ctx.provide<{ result: number; offset?: number }>(
        'session.result',
        ({ result, offset = 0 }, context) =>
          scopeFor('tool', 'session.result', context).step.conversation.page(result, offset),
        CONTRACTS['session.result'],
      )
    },
  }
}

/** Runs the loop for one step, and says whether the task is done. */
export async function takeStep(host: Host, loop: string, scope: Scope, options?: CallOptions): Promise<boolean> {
  const { step } = scope
  try {
    const settings = { ...options, values: valuesFor(scope), limits: UNTIMED, retry: false }
    const output = (await host.call(`${loop}/agent.step`, step.input, settings)) as { done?: unknown } | null
    if (typeof output?.done === 'boolean') return output.done
    throw new Fault('invalid-output', `${loop} must answer agent.step with { done: true } or { done: false }.`)
  } finally {
    await step.end()
  }
}
