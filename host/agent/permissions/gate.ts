import type { NodeHost } from '../../create-host.ts'
import type { Call } from '../../kernel/calls/call.ts'
import type { Middleware, Next } from '../../kernel/calls/path.ts'
import type { Disposer } from '../../kernel/scope.ts'
import type { Mode } from '../../project/agent.ts'
import { after } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import { clip } from '../../wire/problem.ts'
import { type Scope, scopeOf } from '../scope.ts'
import type { Decision } from '../sessions/entries.ts'
import { type Action, type Attempt, attemptOf, type Setting } from './actions.ts'
import { previewOf } from './preview.ts'
import { Reach } from './reach.ts'

export interface Question extends Action {
  session: string
  /** A diff for a write, and otherwise the input. It is the plugin's text, so escape it. */
  preview: string
  /** Aborts when the answer is no longer wanted. */
  signal: AbortSignal
}

/** Asks a person. `always` also covers this plugin's later use of the same mount, host or capability in the session. */
export type Approve = (question: Question) => Promise<boolean | 'always'> | boolean | 'always'

export interface GateOptions extends Setting {
  mode: Mode
  policy?: string
  approve?: Approve
}

type Verdict = Pick<Decision, 'allowed' | 'by' | 'reason'>

/** A plugin words these, and a decision is one line of a journal. */
const MAX_WORDS = 2000

/** A gate outlasts its agent, since the tools may. The host's next agent takes its place. */
const installed = new WeakMap<NodeHost, { reach: Reach; remove: Disposer }>()

/** Stands before each service and unsandboxed tool. A policy can refuse, and only the mode or a person can allow. */
export class Gate {
  readonly #host: NodeHost
  readonly #options: GateOptions
  readonly #reach: Reach
  /** The rights that a person gave for good, by session. */
  readonly #standing = new WeakMap<object, Set<string>>()
  #asking: Promise<unknown> = Promise.resolve()

  constructor(host: NodeHost, options: GateOptions) {
    this.#host = host
    this.#options = options
    this.#reach = installed.get(host)?.reach ?? new Reach(host.kernel)
  }

  install(): void {
    const host = this.#host
    installed.get(host)?.remove()
    installed.set(host, { reach: this.#reach, remove: host.intercept('approve', this.#guard) })
  }

  readonly #guard: Middleware = (call, next) => {
    const scope = scopeOf(call.values)
    if (!scope && !this.#reach.covers(call)) return next(call)
    this.#reach.add(call)
    const attempt = attemptOf(call, scope, this.#options)
    if (!attempt) return next(call)
    const verdict =
      this.#options.policy || !this.#byMode(attempt).allowed ? this.#consult(attempt, call, scope) : BY_MODE
    return after(verdict, (given) => this.#enforce(given, attempt, call, scope, next))
  }

  #byMode({ kind, inWorkspace }: Attempt): Verdict {
    const { mode } = this.#options
    if (kind === 'tool' || mode === 'full' || (mode === 'workspace-write' && inWorkspace)) return BY_MODE
    return { allowed: false, by: 'mode', reason: `that goes beyond the mode ${mode}, and there is nobody to ask` }
  }

  #consult(attempt: Attempt, call: Call, scope: Scope | undefined): Verdict | Promise<Verdict> {
    if (call.sync) return { allowed: false, by: 'mode', reason: 'a sync plugin cannot wait for a decision' }
    const release = call.hold()
    return this.#byPolicy(attempt, scope)
      .then((refusal) => {
        const verdict = refusal ?? this.#byMode(attempt)
        return refusal || verdict.allowed || !scope ? verdict : this.#inTurn(() => this.#byPerson(attempt, call, scope))
      })
      .finally(release)
  }

  async #byPolicy(attempt: Attempt, scope: Scope | undefined): Promise<Verdict | undefined> {
    const { policy } = this.#options
    if (!policy) return undefined
    const input = { ...actionOf(attempt), ...(scope && { session: scope.step.session }) }
    const outcome = await this.#host.tryCall(`${policy}/policy.check`, input, { signal: scope?.signal })
    const refuse = outcome.ok
      ? (outcome.value as { refuse?: unknown } | null)?.refuse
      : `it failed, which counts as a refusal. ${outcome.fault.message}`
    if (refuse === undefined || refuse === null || refuse === false) return undefined
    return { allowed: false, by: 'policy', reason: clip(`the policy refuses: ${refuse}`, MAX_WORDS) }
  }

  async #byPerson(attempt: Attempt, call: Call, { session, signal: over }: Scope): Promise<Verdict> {
    const { approve } = this.#options
    if (!approve || !session) return this.#byMode(attempt)
    const standing = this.#standing.get(session) ?? new Set()
    if (standing.has(attempt.right)) return { allowed: true, by: 'person', reason: 'always' }
    const preview = await previewOf(attempt, call, this.#host.kernel)
    const signal = AbortSignal.any([over, call.signal])
    signal.throwIfAborted()
    const answer = await Promise.race([
      approve({ ...actionOf(attempt), session: session.id, preview, signal }),
      new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason))),
    ])
    if (answer === 'always') this.#standing.set(session, standing.add(attempt.right))
    else if (answer !== true) return { allowed: false, by: 'person', reason: 'the user declined' }
    return { allowed: true, by: 'person' }
  }

  /** A person gets one question at a time. */
  #inTurn(ask: () => Promise<Verdict>): Promise<Verdict> {
    const verdict = this.#asking.then(ask)
    this.#asking = verdict.catch(() => {})
    return verdict
  }

  #enforce(verdict: Verdict, attempt: Attempt, call: Call, scope: Scope | undefined, next: Next): unknown {
    // A `single` plugin runs on after its call is cancelled.
    scope?.signal.throwIfAborted()
    const { kind, plugin, paths } = attempt
    const target = clip(attempt.target, MAX_WORDS)
    const session = scope?.session
    if (kind !== 'tool' || !verdict.allowed) {
      session?.write({ type: 'decision', call: scope?.call, kind, plugin, target, ...verdict })
    }
    if (!verdict.allowed) throw new Fault('denied', `${plugin} may not ${VERBS[kind]} ${target}: ${verdict.reason}.`)
    if (!paths) return next(call)
    return after(next(call), (output) => {
      for (const path of paths) session?.write({ type: 'change', call: scope?.call, plugin, path })
      return output
    })
  }
}

const BY_MODE: Verdict = { allowed: true, by: 'mode' }

/** What follows "may" or "wants to", before the target. */
export const VERBS: Record<Action['kind'], string> = {
  tool: 'run',
  write: 'change',
  fetch: 'send',
  shell: 'run',
  unsandboxed: 'run, outside any sandbox,',
  restart: 'restart',
}

function actionOf({ kind, plugin, capability, target, input }: Action): Action {
  return { kind, plugin, capability, target, input }
}
