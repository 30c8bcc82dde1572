import { MAX_VAR_BYTES } from './abi.ts'

/** Even an empty variable takes room in the host. */
const MAX_VARIABLES = 65_536

export type SavedVariables = [name: string, value: Uint8Array][]

/** Variables in the host's memory, under a limit. */
export class VariableTable {
  /** Goes up with each change. */
  revision = 0
  readonly #limit: number
  #values = new Map<string, Uint8Array>()
  #bytes = 0

  constructor(limit: number = MAX_VAR_BYTES) {
    this.#limit = limit
  }

  get(key: string): Uint8Array | undefined {
    return this.#values.get(key)
  }

  /** Without a value, it deletes. It gives the reason if the variable was refused. */
  set(key: string, value?: Uint8Array): string | undefined {
    const sizeOf = (bytes?: Uint8Array): number => (bytes ? key.length + bytes.length : 0)
    const bytes = this.#bytes + sizeOf(value) - sizeOf(this.#values.get(key))
    if (bytes > this.#limit) return `Its variables would take ${bytes} bytes, and may take ${this.#limit}.`
    if (value && this.#values.size >= MAX_VARIABLES && !this.#values.has(key)) {
      return `It may have ${MAX_VARIABLES} variables.`
    }
    if (value) this.#values.set(key, new Uint8Array(value))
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
