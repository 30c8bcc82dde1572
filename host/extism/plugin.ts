import type { NodeHost } from '../create-host.ts'
import type { PluginHandle } from '../kernel/handle.ts'
import { describe } from '../meter/index.ts'
import { Fault } from '../wire/fault.ts'
import { pluginError, type Visit } from './call-context.ts'
import { PluginOutput } from './output.ts'

/** A running plugin. Calls that overlap take turns. */
export class Plugin {
  readonly #host: NodeHost
  readonly #handle: PluginHandle
  readonly #binary: ReturnType<typeof describe>
  /** Capability ids, by the names of the exports. */
  readonly #ids: Map<string, string>
  #active = 0

  constructor(host: NodeHost, handle: PluginHandle, bytes: Uint8Array, ids: Map<string, string>) {
    this.#host = host
    this.#handle = handle
    this.#binary = describe(bytes)
    this.#ids = ids
  }

  /**
   * The export's output, or null if it set none.
   *
   * @example
   * const output = await plugin.call('count_vowels', 'Hello')
   */
  async call<T>(name: string, input?: string | Uint8Array, hostContext?: T): Promise<PluginOutput | null> {
    const id = this.#ids.get(name)
    if (id === undefined) throw new Fault('not-found', `Plugin error: function "${name}" does not exist`)
    if (this.#host.kernel.closed) throw new Fault('unavailable', 'The plugin has been closed.')
    // Extism takes text that was cut in the middle of a character.
    const content = typeof input === 'string' ? input.toWellFormed() : input
    const visit: Visit & Record<string, unknown> = { hostContext }
    let output: unknown
    this.#active++
    try {
      output = await this.#handle.call(id, content, { values: visit })
    } catch (fault) {
      if (!visit.failure) output = outputDespite(fault as Fault)
    } finally {
      this.#active--
    }
    if (visit.failure) throw visit.failure.error
    return output ? PluginOutput.of(output as Uint8Array) : null
  }

  async functionExists(name: string): Promise<boolean> {
    return this.#ids.has(name)
  }

  async getExports(): Promise<{ name: string; kind: string }[]> {
    return this.#binary.exports.map(({ name, kind }) => ({ name, kind }))
  }

  async getImports(): Promise<{ module: string; name: string; kind: string }[]> {
    return this.#binary.imports.map(({ module, name, kind }) => ({ module, name, kind }))
  }

  /** Always rejects. */
  async getInstance(): Promise<never> {
    throw new Fault('unavailable', 'The instance is not handed out, since calls to it would pass by its limits.')
  }

  isActive(): boolean {
    return this.#active > 0
  }

  /** Whether it is idle. Blocks are freed after every call, so nothing is left to do. */
  async reset(): Promise<boolean> {
    return !this.isActive()
  }

  close(): Promise<void> {
    return this.#host.close()
  }
}

/** Extism's JavaScript SDK pays no heed to a status: only an error that the plugin set fails a call. */
function outputDespite(fault: Fault): unknown {
  const { code, details } = Object(fault.code === 'failed' && fault.details)
  if (code === 'status') return details.output
  throw code === 'error' ? pluginError(fault.message, fault) : fault
}
