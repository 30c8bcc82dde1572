import { Fault } from '../../../wire/fault.ts'

/** What a component may ask of whoever reads it. Real ones, composed ones too, stay far below each. */
export const LIMITS = {
  /** Components, instances and their types are walked by recursion. */
  nesting: { most: 32, of: 'levels of nested components or instances' },
  /** Two instances of two instances of... grow exponentially. */
  componentInstances: { most: 1000, of: 'component instances' },
  /** The engine takes memory and time for each that no budget sees. */
  coreInstances: { most: 1000, of: 'core instances' },
  /** The same, for a large module that is instantiated many times. */
  coreBytes: { most: 2 ** 28, of: 'bytes of core modules, counted for each instance' },
  /** Each is a function that the host makes for every instance. All of WASI has about 200. */
  trampolines: { most: 10_000, of: 'lowered functions and built-ins' },
  /** The layout of each stays in memory as long as the plugin. */
  types: { most: 50_000, of: 'types' },
  /** Values are lifted and lowered by recursion. */
  typeDepth: { most: 100, of: 'levels in one type' },
  /** Types share their parts, so a short binary can describe an exponentially large one. */
  typeSize: { most: 100_000, of: 'parts in one type' },
  /** Bounds the time of reading and the size of the plan. A step is about a byte of a definition, each time it is used. */
  steps: { most: 4_000_000, of: 'steps to read' },
}

export function within(limit: keyof typeof LIMITS, count: number): void {
  const { most, of } = LIMITS[limit]
  if (count > most) throw new Fault('invalid-plugin', `The component is too complex: it has more than ${most} ${of}.`)
}

/** Counts the work of reading one component. */
export class Effort {
  #steps = 0
  #depth = 0

  spend(steps: number): void {
    this.#steps += steps
    within('steps', this.#steps)
  }

  nested<T>(work: () => T): T {
    within('nesting', ++this.#depth)
    const result = work()
    this.#depth--
    return result
  }
}

export function invalid(reason: string): never {
  throw new Fault('invalid-plugin', `The component is invalid: ${reason}. Build it again.`)
}

export function unsupported(feature: string): never {
  throw new Fault(
    'invalid-plugin',
    `The component uses ${feature}, which Mortise does not support. Build it for WASI 0.2.`,
  )
}

/** A name from the binary, made short and harmless for a message. */
export function quote(name: string): string {
  return JSON.stringify(name.slice(0, 120)).replace(/[^ -~]/g, '?')
}
