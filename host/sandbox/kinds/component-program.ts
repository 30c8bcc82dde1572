import type { Code, Program } from '../code.ts'
import type { Binding, Linked, SavedHandles } from '../component/binding.ts'
import { link } from '../component/link.ts'
import type { Plan, WitFunc } from '../component/plan.ts'
import type { Machine } from '../machine.ts'
import type { Wasi } from '../wasi/wasi.ts'

/** Links a component of any kind. WASI meets the imports that `resolve` does not. */
export function componentProgram(
  { blueprint, modules }: Code,
  { budget, suspend, fail }: Machine,
  wasi: Wasi | undefined,
  resolve: (func: WitFunc) => Binding | undefined,
  runner: (linked: Linked) => Program['run'],
): Program {
  const linked = link(blueprint.plan as Plan, modules, {
    budget,
    suspend,
    fail,
    resolve: (from, name, func) => resolve(func) ?? wasi?.resolve(from, name),
    drop: wasi?.drop,
  })
  if (wasi) wasi.handles = linked.handles
  return {
    run: runner(linked),
    mark: () => markHandles(linked, wasi),
    save: () => linked.handles.save(),
    load: (saved) => linked.handles.restore(saved as SavedHandles),
  }
}

/** Handles can go back to how they were if those that are open are the same ones. */
function markHandles({ handles }: Linked, wasi?: Wasi): () => boolean {
  // WASI puts back the tables along with all that is behind them.
  if (wasi) return () => true
  const saved = handles.save()
  const { count } = handles
  let { changes } = handles
  return (): boolean => {
    if (handles.changes === changes) return true
    if (handles.count !== count) return false
    const tables = handles.save()
    if (saved.some(({ slots }, table) => slots.some((slot, at) => slot && slot.rep !== tables[table].slots[at]?.rep)))
      return false
    handles.restore(saved)
    changes = handles.changes
    return true
  }
}
