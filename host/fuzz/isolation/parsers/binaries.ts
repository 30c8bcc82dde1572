import { readManifest } from '../../../kernel/manifest-reader.ts'
import { pack, packedManifest } from '../../../platform/packed.ts'
import { surfaceOf } from '../../../sandbox/kinds/surface.ts'
import { prepare } from '../../../sandbox/prepare.ts'
import { Random } from '../../random.ts'
import { insist, unlessRefused } from '../breach.ts'
import { componentOf, guest } from '../guests/assemble.ts'
import type { Case } from '../lab.ts'
import { controlFlow } from '../meter/programs.ts'
import { assemble } from '../tools.ts'
import { promptly } from '../vitals.ts'
import { mutate } from './mutate.ts'

const EXTISM = '(import "extism:host/env" "input_length" (func (result i64)))'

const TYPES = `package mortise:fuzz;
  interface shapes {
    resource pen { constructor(); }
    variant mark { dot, line(tuple<u8, f64>), word(string) }
    flags style { bold, thin }
    record sheet { marks: list<mark>, style: style, title: option<char> }
  }
  world drawing {
    use shapes.{sheet};
    export draw: func(sheet: sheet) -> result<list<sheet>, string>;
  }`

/** A binary of each kind, small enough that a change is likely to land on something that matters. */
async function originals(): Promise<Uint8Array[]> {
  const { manifest } = readManifest('{ name: packed, version: 1.0.0, entrypoint: plugin.wasm }', 'manifest.yaml')
  return [
    pack(await guest(), manifest),
    await guest({ invoke: '(return (call $call (text "clock.now") (input)))', start: 'nop' }),
    await componentOf(
      `(module (import "mortise:fuzz/shapes" "[constructor]pen" (func (result i32))) (memory (export "memory") 1)
        (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) (i32.const 8))
        (func (export "draw") (param i32 i32 i32 i32 i32) (result i32) (call 0)))`,
      TYPES,
    ),
    await assemble(`(module ${EXTISM} (memory 1 2) (table 2 funcref) (elem (i32.const 0) $run) (elem func $run) (data "abc")
      (global (mut i64) (i64.const 1)) (start $run)
      (func $run (export "run") (local v128 f64)
        (memory.init 0 (i32.const 0) (i32.const 0) (i32.const 3)) (table.init 1 (i32.const 0) (i32.const 0) (i32.const 1))
        (local.set 0 (v128.load8_lane 3 (i32.const 0) (i8x16.abs (local.get 0))))
        (loop (br_if 0 (table.grow (ref.func $run) (memory.grow (i32.const 1)))))))`),
    await assemble(controlFlow(new Random(0)).replace('(module', `(module ${EXTISM}`)),
  ]
}

export const binaryCase: Case = async (random, lab) => {
  const bytes = mutate(random.pick(await lab.once(originals)), random)
  await promptly(async () => {
    await unlessRefused(() => packedManifest(bytes, 'plugin.wasm'))
    const prepared = await unlessRefused(() => prepare(bytes))
    if (!prepared) return
    lab.note('mutated binaries that were still valid')
    await unlessRefused(() => surfaceOf(prepared.blueprint).offers)
    const isValid = prepared.modules.every((module) => WebAssembly.validate(module as BufferSource))
    insist(isValid, 'The meter took a module, and made an invalid one of it.')
  })
}
