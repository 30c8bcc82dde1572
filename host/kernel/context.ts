import { decode, type Encoded, encode } from '../wire/codec.ts'
import { Fault } from '../wire/fault.ts'
import type { Call } from './calls/call.ts'
import type { Kernel } from './kernel.ts'

/** The context is for small shared facts, and lives in the host's memory. */
const MAX_SECTION_BYTES = 2 ** 20
/** The history of one section keeps the latest writes, up to both of these. */
const MAX_HISTORY = 100
const MAX_HISTORY_BYTES = 8 * 2 ** 20

/** A copy of a section as it was. Version 0 is that of a section that nobody has written, and its value is null. */
export interface ContextView {
  version: number
  value: unknown
}

export interface ContextWrite extends ContextView {
  writer: string
  /** Milliseconds since 1970. */
  at: number
}

type Stored = Omit<ContextWrite, 'value'> & { value: Encoded }

/**
 * Named sections that plugins and the embedder share. Values are kept encoded, so no reader can change one.
 *
 * @example
 * const { version, value } = host.context.get('cart')
 * host.context.set('cart', { items: 3 }, { ifVersion: version })
 */
export class Context {
  readonly #kernel: Kernel
  readonly #sections = new Map<string, Stored[]>()

  constructor(kernel: Kernel) {
    this.#kernel = kernel
  }

  get(section: string): ContextView {
    const latest = this.#sections.get(section)?.at(-1)
    return latest ? { version: latest.version, value: decode(latest.value, 'output') } : { version: 0, value: null }
  }

  /** Returns the new version. `by` is the call of the plugin that writes. */
  set(section: string, value: unknown, { ifVersion, by }: { ifVersion?: number; by?: Call } = {}): number {
    const writes = this.#sections.get(section) ?? []
    const current = writes.at(-1)?.version ?? 0
    if (ifVersion !== undefined && ifVersion !== current) {
      const message = `The context section ${section} is at version ${current}, not ${ifVersion}. Read it again.`
      throw new Fault('failed', message, { details: { code: 'conflict', details: { version: current } } })
    }
    const encoded = new Uint8Array(encode(value, 'input') as Uint8Array)
    if (encoded.length > MAX_SECTION_BYTES) {
      throw new Fault('too-large', `A context section holds up to ${MAX_SECTION_BYTES / 2 ** 20} MiB. Use kv for more.`)
    }
    const facts = { version: current + 1, writer: by?.caller ?? 'host', at: this.#kernel.clock.now() }
    writes.push({ ...facts, value: encoded })
    const bytes = (): number => writes.reduce((sum, write) => sum + write.value.length, 0)
    while (writes.length > MAX_HISTORY || bytes() > MAX_HISTORY_BYTES) writes.shift()
    this.#sections.set(section, writes)
    this.#kernel.bus.announce('context.changed', { section, ...facts }, by)
    return facts.version
  }

  /** Who wrote what, oldest first. */
  history(section: string): ContextWrite[] {
    return (this.#sections.get(section) ?? []).map((write) => ({ ...write, value: decode(write.value, 'output') }))
  }
}
