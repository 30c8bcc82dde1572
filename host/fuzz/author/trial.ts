import type { UsageEntry } from '../../kernel/kernel.ts'
import type { Manifest } from '../../kernel/manifest.ts'
import { type TestOptions, testPlugin } from '../../testing/setup.ts'
import type { TestPlugin } from '../../testing/test-plugin.ts'
import { encode, sizeOf } from '../../wire/codec.ts'
import { Fault, type FaultData } from '../../wire/fault.ts'
import { counted } from '../../wire/problem.ts'
import { formatCount, formatSize } from '../../wire/units.ts'
import type { Appetite } from './appetite.ts'
import type { Step } from './scenario.ts'
import { INJECTED, Trouble } from './trouble.ts'

export interface Symptom {
  kind: 'trap' | 'invalid-output' | 'memory' | 'fuel'
  /** The capability or the topic. */
  name: string
  message: string
}

export interface Subject {
  path: string
  manifest: Manifest
  options: TestOptions
  appetite: Appetite
}

const KINDS: Record<string, Symptom['kind']> = {
  trap: 'trap',
  'invalid-output': 'invalid-output',
  'out-of-memory': 'memory',
  'out-of-fuel': 'fuel',
}

/** Memory is read at each of these numbers of calls. Allocators and collectors grow in leaps, with longer and longer rests. */
const READINGS = [256, 512, 1024, 2048, 4096, 8192]
/** More than a collector lets pile up before its first run. */
const SURE_LEAK_BYTES = 24 * 2 ** 20
/** A leak has about half of its growth in the second half of the calls. A collector's heap that settles has little there. */
const STEADY_SHARE = 1 / 4
/** A capability that is dearer than this in all is not repeated further. */
const MAX_REPEAT_FUEL = 5e9

/** One life of a plugin, from empty storage, with no network and none of the user's files. */
export class Trial {
  /** What the last step returned. */
  output: unknown
  /** Bytes that the plugin has been given so far, since what it has stored explains fuel too. */
  bytes = 0
  /** What the last step burned. */
  fuel = 0
  readonly #plugin: TestPlugin
  readonly #appetite: Appetite
  readonly #trouble = new Trouble()
  #last: UsageEntry | undefined
  #crash: FaultData | undefined

  private constructor(plugin: TestPlugin, appetite: Appetite) {
    this.#plugin = plugin
    this.#appetite = appetite
    const { host, handle } = plugin
    host.intercept('approve', (call, next) =>
      call.from && call.caller === handle.name ? this.#trouble.answer(call, next) : next(call),
    )
    host.on<FaultData>('plugin.crashed', ({ payload }) => {
      this.#crash ??= payload
    })
    host.onUsage((entry) => {
      if (entry.plugin !== handle.name || entry.kind === 'lifecycle') return
      this.#last = entry
      this.fuel = Math.max(this.fuel, entry.fuel)
    })
  }

  static async begin({ path, manifest, options, appetite }: Subject, record?: string): Promise<Trial> {
    const others = manifest.uses.filter(
      (id) => !id.includes('*') && !manifest.capabilities.some((own) => own.id === id),
    )
    const fakes = { ...Object.fromEntries(others.map((id) => [id, {}])), 'http.fetch': Response.json({}) }
    return new Trial(await testPlugin(path, { ...options, fakes, record }), appetite)
  }

  /** What is wrong after this step, if anything is. */
  async take(step: Step): Promise<Symptom | undefined> {
    if (!step.repeats) return this.#once(step)
    const sizes: number[] = []
    let burned = 0
    let first: number | undefined
    for (let calls = 1; burned < MAX_REPEAT_FUEL; calls++) {
      const symptom = await this.#once(step)
      if (symptom) return symptom
      burned += this.fuel
      const size = this.#last?.memory ?? 0
      first ??= size
      const isReading = READINGS.includes(calls)
      if (isReading && sizes.push(size) > 2 && size <= (sizes.at(-3) as number)) return undefined
      const isSteady = calls === READINGS.at(-1) && size - (sizes.at(-2) as number) > (size - first) * STEADY_SHARE
      if (size - first > SURE_LEAK_BYTES || isSteady) {
        const message = `Its memory grew from ${formatSize(first)} to ${formatSize(size)} in ${calls} calls with one input.`
        return { kind: 'memory', name: step.name, message }
      }
      if (calls === READINGS.at(-1)) break
    }
    return undefined
  }

  close(): Promise<void> {
    return this.#plugin.close()
  }

  async #once({ kind, name, input, trouble }: Step): Promise<Symptom | undefined> {
    const plugin = this.#plugin
    this.#trouble.begin(trouble)
    this.#crash = this.output = undefined
    this.fuel = plugin.calls.length = plugin.events.length = plugin.logs.length = 0
    this.bytes += sizeOf(encode(input, 'input'))
    const allowance = this.#appetite.allowance(name, this.bytes)
    let fault: FaultData | undefined
    try {
      const limits = { fuel: Math.min(allowance, plugin.handle.limits.fuel) }
      if (kind === 'call') this.output = await plugin.call(name, input, { limits })
      else await (kind === 'event' ? plugin.emit(name, input) : plugin.advance(input as number))
    } catch (error) {
      fault = Fault.from(error)
    }
    // A timer or a listener has no caller to tell.
    fault ??= this.#crash
    const where = name || (this.#last?.capability ?? '')
    if (this.fuel > allowance) {
      const message = `${counted(this.bytes, 'byte')} of input burned over ${formatCount(allowance)} fuel, far more than others of that size.`
      return { kind: 'fuel', name: where, message }
    }
    if (!fault || fault.message.includes(INJECTED)) return undefined
    // An exception that a TypeScript plugin lets out is its kind of panic.
    const isUncaught = fault.code === 'failed' && (fault.details as { code?: string } | undefined)?.code === 'uncaught'
    const found = isUncaught ? 'trap' : KINDS[fault.code]
    return found && { kind: found, name: where, message: fault.message }
  }
}

/** Takes the steps from a fresh start, up to the first that goes wrong. */
export async function attempt(subject: Subject, steps: Step[], record?: string): Promise<Symptom | undefined> {
  const trial = await Trial.begin(subject, record)
  try {
    for (const step of steps) {
      const symptom = await trial.take(step)
      if (symptom) return symptom
    }
    return undefined
  } finally {
    await trial.close()
  }
}
