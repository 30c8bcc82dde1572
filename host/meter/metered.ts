import { type Controls, exportName, type Layout, NAMESPACE } from './contract.ts'
import { MeterError } from './error.ts'
import { FUEL_RULES } from './rules.ts'

/** What the meter added to the exports of an instance. */
export interface Additions {
  controls: Controls
  storage: (WebAssembly.Memory | WebAssembly.Table)[]
  start: (() => void) | undefined
}

const layouts = new WeakMap<WebAssembly.Module, Layout>()

/** Throws unless `module` was metered under today's rules. */
export function layoutOf(module: WebAssembly.Module): Layout {
  const known = layouts.get(module)
  if (known) return known
  const [section] = WebAssembly.Module.customSections(module, NAMESPACE)
  if (!section) throw new MeterError('The module is not metered. Compile meter(bytes) instead of the bytes.')
  const layout: Layout = JSON.parse(new TextDecoder().decode(section))
  if (layout.rules !== FUEL_RULES) {
    throw new MeterError(`The module was metered under fuel rules ${layout.rules}, not ${FUEL_RULES}. Meter it again.`)
  }
  layouts.set(module, layout)
  return layout
}

export function additionsOf({ exports }: WebAssembly.Instance, { memories, tables }: Layout): Additions {
  const get = <T>(name: Parameters<typeof exportName>[0]): T => exports[exportName(name)] as T
  const storage: Additions['storage'] = []
  for (let index = 0; index < memories; index++) storage.push(get(`memory${index}`))
  for (let index = 0; index < tables; index++) storage.push(get(`table${index}`))
  return {
    controls: { fill: get('fill'), balance: get('balance'), trap: get('trap'), save: get('save'), load: get('load') },
    storage,
    start: get('start'),
  }
}
