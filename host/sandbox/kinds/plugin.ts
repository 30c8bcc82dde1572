import type { CallKind } from '../../kernel/calls/call.ts'
import { type Awaitable, after } from '../../wire/awaitable.ts'
import type { Entry } from '../boundary.ts'
import type { Code, Program } from '../code.ts'
import type { Linked, RawBinding, RawExport, SavedHandles } from '../component/binding.ts'
import type { CoreFunction } from '../component/guard.ts'
import { link } from '../component/link.ts'
import type { GuestMemory } from '../component/memory.ts'
import type { Machine } from '../machine.ts'
import type { Wasi } from '../wasi/wasi.ts'
import { MAX_NAME_BYTES, placeValue, readResult, readText, readValue, tagOf, writeResult } from './plugin-abi.ts'
import { contractName, EXPORTS } from './plugin-world.ts'

/** A component of the `plugin` world. */
export function linkPlugin({ blueprint: { plan }, modules }: Code, machine: Machine, wasi?: Wasi): Program {
  const { budget, suspend, fail } = machine
  const linked = link(plan, modules, {
    budget,
    suspend,
    fail,
    resolve: (from, name, func) => bindingFor(contractName(func), machine) ?? wasi?.resolve(from, name),
    drop: wasi?.drop,
  })
  if (wasi) wasi.handles = linked.handles
  const exported = (kind: CallKind): RawExport =>
    linked.exports[plan.exports.findIndex((func) => contractName(func) === EXPORTS[kind])].raw as RawExport
  const exports = { call: exported('call'), event: exported('event'), lifecycle: exported('lifecycle') }
  return {
    run: (entry) => run(exports[entry.kind], entry, machine),
    mark: () => markHandles(linked, wasi),
    save: () => linked.handles.save(),
    load: (saved) => linked.handles.restore(saved as SavedHandles),
  }
}

function run(func: RawExport, { name, input, meta }: Entry, machine: Machine): Awaitable<void> {
  const { core, memory } = func
  const nameAt = memory.writeString(name)
  const nameLength = memory.written
  const inputAt = placeValue(memory, input)
  const inputLength = memory.written
  const result =
    meta === undefined
      ? core(nameAt, nameLength, tagOf(input), inputAt, inputLength)
      : core(
          nameAt,
          nameLength,
          tagOf(input),
          inputAt,
          inputLength,
          tagOf(meta),
          placeValue(memory, meta),
          memory.written,
        )
  return after(result, (at) => {
    machine.take(readResult(memory, at >>> 0))
    func.postReturn(at)
  })
}

function bindingFor(name: string | undefined, machine: Machine): RawBinding | undefined {
  const sending = (op: 'call' | 'begin' | 'emit' | 'dispatch'): RawBinding => ({
    waits: op !== 'emit',
    raw(memory: GuestMemory): CoreFunction {
      return (nameAt: number, nameLength: number, tag: number, at: number, length: number, out: number): unknown => {
        const target = readText(memory, nameAt, nameLength, MAX_NAME_BYTES)
        const answer = machine.ask(op, target, readValue(memory, tag, at, length), op !== 'emit')
        return after(answer, (result) => writeResult(memory, out >>> 0, result, result.ticket))
      }
    },
  })
  switch (name) {
    case 'registry.call':
      return sending('call')
    case 'registry.begin':
      return sending('begin')
    case 'bus.emit':
      return sending('emit')
    case 'bus.dispatch':
      return sending('dispatch')
    case 'registry.cancel':
      return { raw: () => (ticket: number) => void machine.ask('cancel', '', '', false, ticket >>> 0) }
    case 'registry.next':
      return { waits: true, raw: (memory) => (out: number) => next(memory, out >>> 0, machine) }
    default:
      return undefined
  }
}

/** Writes an `option<tuple<u32, result>>`. */
function next(memory: GuestMemory, at: number, machine: Machine): Awaitable<void> {
  return after(machine.ask('next', '', '', true), (answer) => {
    memory.setU8(at, answer.ticket === undefined ? 0 : 1)
    if (answer.ticket === undefined) return
    memory.setU32(at + 4, answer.ticket)
    writeResult(memory, at + 8, answer)
  })
}

/** Handles can go back to how they were if those that are open are the same ones. */
export function markHandles({ handles }: Linked, wasi?: Wasi): () => boolean {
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
