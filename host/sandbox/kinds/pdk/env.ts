import { type Awaitable, after } from '../../../wire/awaitable.ts'
import { decode, type Encoded, encode } from '../../../wire/codec.ts'
import { clip } from '../../../wire/problem.ts'
import type { Result } from '../../boundary.ts'
import type { CoreFunction } from '../../component/guard.ts'
import { trap } from '../../component/memory.ts'
import type { Machine } from '../../machine.ts'
import { failing } from '../results.ts'
import { LOG_LEVELS } from './abi.ts'
import type { Blocks } from './blocks.ts'
import { Http } from './http.ts'
import { contentOf, inputOf, outputAt } from './payload.ts'
import { VariableTable } from './variable-table.ts'
import { type Variables, variablesOf } from './variables.ts'
import { INPUT_AT } from './words.ts'

const MAX_MESSAGE_BYTES = 16_384

const decoder = new TextDecoder()

/** The functions of `extism:host/env`, but for those that words.ts has, and the state of the call behind them. */
export class Env {
  /** The variables that the instance keeps itself. */
  readonly table: VariableTable
  config: Record<string, unknown> = {}
  readonly #machine: Machine
  readonly #blocks: Blocks
  readonly #http: Http
  readonly #variables: Variables
  readonly #logLevel: number
  #input = 0
  #inputLength = 0
  #output: number | undefined
  #outputLength = 0
  #error = 0

  constructor(machine: Machine, blocks: Blocks) {
    this.#machine = machine
    this.#blocks = blocks
    this.#http = new Http(machine, blocks)
    this.#logLevel = machine.settings.extism?.logLevel ?? 0
    this.table = new VariableTable(machine.settings.extism?.maxVarBytes)
    this.#variables = variablesOf(machine, this.table)
  }

  configure(input: Encoded): void {
    this.config = Object(decode(input, 'input'))
  }

  begin(input?: Encoded): void {
    const blocks = this.#blocks
    blocks.reset()
    this.#http.reset()
    this.#input = blocks.store(input === undefined ? '' : inputOf(input))
    this.#inputLength = blocks.lengthOf(this.#input) as number
    this.#output = undefined
    this.#error = 0
  }

  end(status = 0): Result {
    const { memory } = this.#blocks
    if (this.#error) {
      const length = Math.min(this.#blocks.lengthOf(this.#error) ?? 0, MAX_MESSAGE_BYTES)
      return failing('error', decoder.decode(memory.bytes(this.#error, length)) || 'It failed, and gave no reason.')
    }
    const value = this.#output === undefined ? undefined : outputAt(memory, this.#output, this.#outputLength)
    if (status === 0) return { value }
    return failing('status', `It returned the status ${status}.`, { status, output: value && decode(value, 'output') })
  }

  /** Whether a function may suspend the guest. */
  waits(name: string): boolean {
    return name === 'http_request' || (name.startsWith('var_') && this.#variables !== this.table)
  }

  readonly functions: Record<string, CoreFunction> = {
    alloc: (length: bigint): bigint => BigInt(this.#blocks.alloc(Number(length))),
    free: (address: bigint): void => this.#blocks.free(Number(address)),
    length: (address: bigint): bigint => BigInt(this.#blocks.lengthOf(Number(address)) ?? 0),
    length_unsafe: (address: bigint): bigint => BigInt(this.#blocks.lengthOf(Number(address)) ?? 0),
    input_offset: (): bigint => BigInt(this.#input),
    input_length: (): bigint => BigInt(this.#inputLength),
    output_set: (address: bigint, length: bigint): void => this.#setOutput(Number(address) >>> 0, Number(length)),
    error_get: (): bigint => BigInt(this.#error),
    error_set: (address: bigint): void => {
      this.#error = Number(address)
    },
    config_get: (key: bigint): bigint => this.#getConfig(this.#blocks.takeText(Number(key))),
    var_get: (key: bigint): Awaitable<bigint> =>
      after(this.#variables.get(this.#blocks.takeText(Number(key))), (value) => this.#addressOf(value)),
    var_set: (key: bigint, value: bigint): Awaitable<void> => this.#setVariable(Number(key), Number(value)),
    http_request: (request: bigint, body: bigint): Awaitable<bigint> =>
      after(this.#http.request(Number(request), Number(body)), BigInt),
    http_status_code: (): number => this.#http.status,
    http_headers: (): bigint => this.#addressOf(this.#http.headers),
    get_log_level: (): number => this.#logLevel,
    ...Object.fromEntries(LOG_LEVELS.map((name, level) => [`log_${name}`, (at: bigint) => this.#log(level, at)])),
  }

  #addressOf(content: Uint8Array | string | undefined): bigint {
    return content === undefined ? 0n : BigInt(this.#blocks.store(content))
  }

  #setOutput(place: number, length: number): void {
    if (length !== 0 && !(length > 0 && place >= INPUT_AT)) throw trap(`${length} bytes at ${place} as its output`)
    this.#output = length === 0 ? INPUT_AT : place
    this.#outputLength = length
  }

  #getConfig(key: string): bigint {
    return this.#addressOf(Object.hasOwn(this.config, key) ? contentOf(this.config[key]) : undefined)
  }

  #setVariable(key: number, value: number): Awaitable<void> {
    const blocks = this.#blocks
    return after(this.#variables.set(blocks.takeText(key), value ? blocks.read(value) : undefined), (refusal) => {
      if (refusal) this.#error = blocks.store(refusal)
    })
  }

  /** A line that the log turns away is dropped, since a PDK has no way to hear of that. */
  #log(level: number, address: bigint): void {
    const message = clip(this.#blocks.takeText(Number(address)), MAX_MESSAGE_BYTES)
    if (level < this.#logLevel) return
    const fields = level === 0 || this.#machine.settings.extism?.embedded ? { level: LOG_LEVELS[level] } : null
    const entry = { level: LOG_LEVELS[level || 1], message, fields }
    this.#machine.ask('call', 'log.write', encode(entry, 'input'), false)
  }
}
