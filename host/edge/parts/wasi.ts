import type { Code, Linker, Program } from '../../sandbox/code.ts'
import type { Machine } from '../../sandbox/machine.ts'
import type { Part } from '../../sandbox/wasi/part.ts'
import { Wasi } from '../../sandbox/wasi/wasi.ts'

/** Gives a linker the core of WASI, and the parts that a bundle has imported. */
export function withWasi(link: (code: Code, machine: Machine, wasi: Wasi) => Program, parts: Part[]): Linker {
  return (code, machine) => {
    const wasi = new Wasi(machine, parts)
    return wasi.host(() => link(code, machine, wasi))
  }
}
