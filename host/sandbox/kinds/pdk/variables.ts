import { type Awaitable, after } from '../../../wire/awaitable.ts'
import type { Machine } from '../../machine.ts'
import { VARIABLES } from './abi.ts'
import type { VariableTable } from './variable-table.ts'

export interface Variables {
  get(key: string): Awaitable<Uint8Array | undefined>
  /** Without a value, it deletes. It gives the reason if the variable was refused. */
  set(key: string, value?: Uint8Array): Awaitable<string | undefined>
}

const asBytes = (value: unknown): Uint8Array | undefined => (value instanceof Uint8Array ? value : undefined)

/** Where a plugin's variables are: with `mortise/extism`, in `kv` if it has that, or else in the instance's own table. */
export function variablesOf(machine: Machine, own: VariableTable): Variables {
  const { embedded, kv } = machine.settings.extism ?? {}
  if (embedded) {
    return {
      get: (key) => after(machine.call(VARIABLES.get, { key }, true), asBytes),
      set: (key, value) => machine.call(VARIABLES.set, value ? { key, value } : { key }, true) as Awaitable<string>,
    }
  }
  if (!kv) return own
  return {
    get: (key) => after(machine.call('kv.get', { key }, true), asBytes),
    set: (key, value) => after(machine.call(value ? 'kv.set' : 'kv.delete', { key, value }, true), () => undefined),
  }
}
