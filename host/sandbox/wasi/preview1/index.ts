import type { Steps } from '../../../wire/awaitable.ts'
import { narrow } from '../../../wire/limits.ts'
import type { Program } from '../../code.ts'
import { FUEL } from '../../component/abi/boundary.ts'
import { type CoreFunction, Guard } from '../../component/guard.ts'
import type { GuestMemory } from '../../component/memory.ts'
import type { Machine } from '../../machine.ts'
import { errorFor } from '../errors.ts'
import { PART } from '../filesystem.ts'
import { causeOf } from '../part.ts'
import { Wasi } from '../wasi.ts'
import { DESCRIPTORS } from './descriptors.ts'
import { PATHS } from './paths.ts'
import { PROCESS } from './process.ts'
import type { Syscall } from './syscall.ts'

export interface Preview1 {
  /** The module `wasi_snapshot_preview1`. Each function is guarded already. */
  imports: Record<string, CoreFunction>
  /** Instantiate the module inside `link`, and use the program that this returns. */
  host(link: () => Program): Program
}

/** Under JSPI only these suspend, so a start function may call any other. */
const WAITING = /^(path_|poll_oneoff$|fd_(read|pread|pwrite|readdir|seek|filestat_get|filestat_set_size)$)/

/**
 * WASI preview 1 for a core module, on the streams, clocks and files of WASI 0.2. `memory` may be attached later.
 * `proc_exit` ends the guest with the Fault `trap`, whose details are `{ status }`.
 *
 * @example
 * const wasi = preview1(machine, memory)
 * return wasi.host(() => programOf(guard.instantiate(module, { wasi_snapshot_preview1: wasi.imports })))
 */
export function preview1(machine: Machine, memory: GuestMemory): Preview1 {
  const wasi = new Wasi(machine, [PART])
  const guard = new Guard(machine)
  const imports: Preview1['imports'] = Object.create(null)
  for (const [name, syscall] of Object.entries<Syscall>({ ...PROCESS, ...DESCRIPTORS, ...PATHS })) {
    const { call, waits } = wasi.bind({
      waits: WAITING.test(name),
      *steps(_, ...args: (number | bigint)[]): Steps<number> {
        machine.budget.charge(FUEL.call)
        try {
          const steps = syscall({ wasi, memory }, ...(args.map(argument) as never[]))
          if (steps) yield* steps
          return 0
        } catch (error) {
          return errorFor(causeOf(error))[1]
        }
      },
    })
    imports[name] = guard.import(call, waits)
  }
  return { imports, host: (link): Program => wasi.host(link) }
}

/** An `i32` is unsigned everywhere. An `i64` stays signed for `fd_seek`, and no offset or size is that large. */
const argument = (value: number | bigint): number | bigint => (typeof value === 'bigint' ? narrow(value) : value >>> 0)
