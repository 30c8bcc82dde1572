import { type Awaitable, after } from '../../../wire/awaitable.ts'
import type { Machine } from '../../machine.ts'
import { MAX_VAR_BYTES } from './abi.ts'

/** Even an empty variable takes room in the host. */
const MAX_VARIABLES = 65_536

export type SavedVariables = [name: string, value: Uint8Array][]

/** A plugin's variables: in its instance, as in Extism, or with the permission `kv` in that store. */
export class Variables {
  readonly #machine: Machine
  readonly #inKv: boolean
  readonly #limit: number
  #values = new Map<string, Uint8Array>()
  #bytes = 0
  /** Goes up with each change. */
  revision = 0

  constructor(machine: Machine) {
    const { kv = false, maxVarBytes = MAX_VAR_BYTES } = machine.settings.extism ?? {}
    this.#machine = machine
    this.#inKv = kv
    this.#limit = maxVarBytes
  }

  get(key: string): Awaitable<Uint8Array | undefined> {
    if (!this.#inKv) return this.#values.get(key)
    return after(this.#machine.call('kv.get', { key }, true), (value) =>
      value instanceof Uint8Array ? value : undefined,
    )
  }

  /** Without a value, it deletes. It gives the reason if the variable was refused. */
  set(key: string, value?: Uint8Array): Awaitable<string | undefined> {
    if (this.#inKv)
      return after(this.#machine.call(value ? 'kv.set' : 'kv.delete', { key, value }, true), () => undefined)
    const sizeOf = (bytes?: Uint8Array): number => (bytes ? key.length + bytes.length : 0)
    const bytes = this.#bytes + sizeOf(value) - sizeOf(this.#values.get(key))
    if (bytes > this.#limit) return `Its variables would take ${bytes} bytes, and may take ${this.#limit}.`
    if (value && this.#values.size >= MAX_VARIABLES && !this.#values.has(key)) {
      return `It may have ${MAX_VARIABLES} variables.`
    }
    if (value) this.#values.set(key, value.slice())
    else this.#values.delete(key)
    this.#bytes = bytes
    this.revision++
    return undefined
  }

  save(): SavedVariables {
    return [...this.#values]
  }

  load(saved: SavedVariables): void {
    this.#values = new Map(saved)
    this.#bytes = saved.reduce((sum, [key, value]) => sum + key.length + value.length, 0)
  }
}
