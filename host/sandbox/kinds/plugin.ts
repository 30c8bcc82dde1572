import type { CallKind } from '../../kernel/calls/call.ts'
import { type Awaitable, after } from '../../wire/awaitable.ts'
import type { Entry } from '../boundary.ts'
import type { Code, Program } from '../code.ts'
import type { RawBinding, RawExport } from '../component/binding.ts'
import type { CoreFunction } from '../component/guard.ts'
import type { GuestMemory } from '../component/memory.ts'
import type { Plan, WitFunc } from '../component/plan.ts'
import type { Machine } from '../machine.ts'
import type { Wasi } from '../wasi/wasi.ts'
import { componentProgram } from './component-program.ts'
import { MAX_NAME_BYTES, placeValue, readResult, readText, readValue, tagOf, writeResult } from './plugin-abi.ts'
import { contractName, EXPORTS } from './plugin-world.ts'

/** A component of the `plugin` world. */
export function linkPlugin(code: Code, machine: Machine, wasi?: Wasi): Program {
  const resolve = (func: WitFunc): RawBinding | undefined => bindingFor(contractName(func), machine)
  return componentProgram(code, machine, wasi, resolve, (linked) => {
    const names = (code.blueprint.plan as Plan).exports.map(contractName)
    const exported = (kind: CallKind): RawExport => linked.exports[names.indexOf(EXPORTS[kind])].raw as RawExport
    const exports = { call: exported('call'), event: exported('event'), lifecycle: exported('lifecycle') }
    return (entry) => run(exports[entry.kind], entry, machine)
  })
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
