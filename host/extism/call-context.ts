import type { FunctionType } from '../meter/types.ts'
import type { VariableTable } from '../sandbox/kinds/pdk/variable-table.ts'
import { type Awaitable, attempt } from '../wire/awaitable.ts'
import type { HostFunction, LogLevel } from './options.ts'
import { PluginOutput } from './output.ts'

/** Far above any count that a host function would return as a number. */
const FIRST_ADDRESS = 1n << 62n

const encoder = new TextEncoder()
const bytesOf = (content: string | Uint8Array): Uint8Array =>
  typeof content === 'string' ? encoder.encode(content) : new Uint8Array(content)

/** One call to a plugin, as its host functions share it. */
export interface Visit {
  hostContext: unknown
  /** What a host function threw or set, which the call then rejects with. */
  failure?: { error: unknown }
}

export const pluginError = (message: string, cause?: unknown): Error =>
  new Error(`Plugin-originated error: ${message}`, { cause })

/**
 * The first argument of a host function. Its blocks are copies, and an address is good until the function returns.
 *
 * @example
 * const shout = (context: CallContext, at: bigint) => context.store(context.read(at).text().toUpperCase())
 */
export class CallContext {
  readonly logLevel: LogLevel
  readonly #visit: Visit
  readonly #variables: VariableTable
  readonly #blocks = new Map<bigint, Uint8Array>()

  constructor(visit: Visit, variables: VariableTable, logLevel: LogLevel) {
    this.#visit = visit
    this.#variables = variables
    this.logLevel = logLevel
  }

  /** The third argument of `plugin.call`. */
  hostContext<T = unknown>(): T {
    return this.#visit.hostContext as T
  }

  read(address: bigint | number): PluginOutput | null {
    const block = this.#blocks.get(BigInt(address))
    return block ? PluginOutput.of(block) : null
  }

  length(address: bigint): bigint {
    return BigInt(this.#blocks.get(address)?.length ?? 0)
  }

  store(content: string | Uint8Array): bigint {
    const address = FIRST_ADDRESS + BigInt(this.#blocks.size)
    this.#blocks.set(address, bytesOf(content))
    return address
  }

  alloc(size: bigint | number): bigint {
    return this.store(new Uint8Array(Number(size)))
  }

  getVariable(name: string): PluginOutput | null {
    const value = this.#variables.get(name)
    return value ? PluginOutput.of(bytesOf(value)) : null
  }

  setVariable(name: string, value: string | Uint8Array): void {
    const refusal = this.#variables.set(name, bytesOf(value))
    if (refusal) throw new Error(refusal)
  }

  deleteVariable(name: string): void {
    this.#variables.set(name)
  }

  /** The plugin goes on, and its call rejects when it ends. */
  setError(error: string | Error): void {
    this.#visit.failure = { error: pluginError(error instanceof Error ? error.message : error) }
  }

  /** Runs a host function on a capability's input, in which a block is its bytes, and gives that capability's output. */
  static run(context: CallContext, func: HostFunction, type: FunctionType, input: unknown[]): Awaitable<unknown> {
    const values = input.map((value, index) => {
      if (value instanceof Uint8Array) return context.store(value)
      return type.params[index] === 'i64' ? BigInt(value as number) : value
    })
    const outputOf = (result: unknown): unknown =>
      type.results.length === 0 ? null : (context.#blocks.get(result as bigint) ?? result ?? null)
    const fail = (error: unknown): never => {
      context.#visit.failure = { error }
      throw error
    }
    return attempt(() => func(context, ...values), outputOf, fail)
  }
}
