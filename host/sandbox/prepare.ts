import { MeterError, meter } from '../meter/index.ts'
import { Fault } from '../wire/fault.ts'
import type { Prepared } from './code.ts'
import { isComponent, readComponent } from './component/read.ts'
import { checkWorld } from './kinds/plugin-world.ts'
import { checkWasi } from './wasi/signatures.ts'

/** Checks a hostile binary and meters all its code. It takes time in proportion, so it belongs on a thread. */
export function prepare(bytes: Uint8Array): Prepared {
  if (!isComponent(bytes) && WebAssembly.validate(bytes as BufferSource)) {
    throw new Fault('invalid-plugin', 'It is a core module, and a plugin is a component. Build it with mortise build.')
  }
  const { plan, modules } = readComponent(bytes)
  checkWorld(plan)
  checkWasi(plan)
  try {
    return { blueprint: { kind: 'plugin', plan }, modules: modules.map((module) => meter(module)) }
  } catch (error) {
    throw error instanceof MeterError ? Fault.from(error, 'invalid-plugin') : error
  }
}
