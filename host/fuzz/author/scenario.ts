import { isHostTopic, type Manifest } from '../../kernel/manifest.ts'
import { stringify } from '../../wire/json.ts'
import { clip } from '../../wire/problem.ts'
import type { Check } from '../../wire/schema.ts'
import { formatDuration } from '../../wire/units.ts'
import type { Random } from '../random.ts'
import { anyValue } from '../values.ts'
import { inputFor } from './inputs.ts'

/** One thing that is done to a plugin. A scenario is a list of them, from a fresh start. */
export interface Step {
  kind: 'call' | 'event' | 'wait'
  /** The capability or the topic. */
  name: string
  /** For a wait, its milliseconds. */
  input: unknown
  /** The seed of what goes wrong with the services meanwhile. Without one they behave. */
  trouble?: number
  /** It is done again and again, to see whether memory grows. */
  repeats?: boolean
}

type Target = Pick<Step, 'kind' | 'name'>

/** Tries at an input that its schema accepts. */
const MAX_TRIES = 50
const MAX_KNOWN_LENGTH = 64
const WAITS = [10, 1000, 60_000]

/** Makes up the steps for one plugin. */
export class Steps {
  /** Every capability, and a topic for each pattern that the plugin listens to. */
  readonly targets: Target[]
  readonly #manifest: Manifest
  readonly #checks: Record<string, { input?: Check }>

  constructor(manifest: Manifest, checks: Record<string, { input?: Check }>) {
    this.#manifest = manifest
    this.#checks = checks
    // Those of the host's making come about by themselves, with payloads that a plugin may rely on.
    const topics = manifest.listens
      .map((pattern) => pattern.replaceAll('*', 'fuzz'))
      .filter((topic) => !isHostTopic(topic))
    this.targets = [
      ...manifest.capabilities.map(({ id }) => ({ kind: 'call' as const, name: id })),
      ...topics.map((name) => ({ kind: 'event' as const, name })),
    ]
  }

  /** Whether the plugin would be given this step's input. */
  accepts({ kind, name, input }: Step): boolean {
    try {
      if (kind === 'wait') return typeof input === 'number' && input >= 0
      return kind === 'event' || !this.#checks[name]?.input?.(input)
    } catch {
      return false
    }
  }

  /** A step for this target, unless no input for it turns up. */
  for(target: Target, random: Random, known: string[] = []): Step | undefined {
    const { capabilities } = this.#manifest
    const schema = target.kind === 'call' ? capabilities.find(({ id }) => id === target.name)?.input : undefined
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const step = { ...target, input: schema === undefined ? anyValue(random) : inputFor(schema, random, known) }
      if (this.accepts(step)) return step
    }
    return undefined
  }

  /** Most scenarios keep to a few targets, since a bug in what they share takes several calls to the same ones. */
  focus(random: Random): Target[] {
    return random.chance(0.2) ? this.targets : random.list(1 + random.below(4), () => random.pick(this.targets))
  }

  /** A step to follow those `before` it. Now and then it is one of them again. */
  next(targets: Target[], before: Step[], random: Random, known: string[]): Step | undefined {
    if (random.chance(0.05)) return { kind: 'wait', name: '', input: random.pick(WAITS) }
    if (before.length > 0 && random.chance(0.15)) return { ...random.pick(before) }
    const step = this.for(random.pick(targets), random, known)
    return step && random.chance(0.3) ? { ...step, trouble: random.word() } : step
  }
}

/** The short texts in a value. One call's key or id is what the next needs in order to get anywhere. */
export function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return value.length <= MAX_KNOWN_LENGTH ? [value] : []
  const isList = typeof value === 'object' && value !== null && !ArrayBuffer.isView(value)
  return isList ? Object.values(value).slice(0, 8).flatMap(textsIn) : []
}

export function stepWords({ kind, name, input, trouble, repeats }: Step): string {
  const what = kind === 'wait' ? formatDuration(input as number) : `${name} ${clip(stringify(input), 200)}`
  return `${kind} ${what}${repeats ? ', again and again' : ''}${trouble === undefined ? '' : ', while services misbehave'}`
}
