import type { OpenSession } from './sessions/open-session.ts'
import type { Step } from './step.ts'

/** On whose behalf a call is made. */
export interface Scope {
  role: 'loop' | 'model' | 'tool'
  step: Step
  /** A replay has none. */
  session?: OpenSession
  /** The id of the tool call. */
  call?: string
  /** Aborts when the work is over. What a plugin goes on to do after that is refused. */
  signal: AbortSignal
}

// Every call inherits its `values` from the call that caused it, and no guest can set them. So the identity of that
// object is a reference to a session which is passed on by itself, and cannot be forged.
const scopes = new WeakMap<object, Scope>()

export function valuesFor(scope: Scope): Record<string, unknown> {
  const values = { session: scope.step.session, step: scope.step.number }
  scopes.set(values, scope)
  return values
}

export const scopeOf = (values: object): Scope | undefined => scopes.get(values)
