import { serveKv } from '../../services/kv/serve.ts'
import { Fault } from '../../wire/fault.ts'
import type { Service } from '../bundled.ts'

export const kv: Service = (kernel, { store }, { quota }) => {
  // To keep it in memory unasked would lose data without a word.
  if (!store) {
    throw new Fault('invalid-input', 'The plugin declares kv. Give createHost a store from mortise/edge/stores.')
  }
  serveKv(kernel, store, quota)
}
