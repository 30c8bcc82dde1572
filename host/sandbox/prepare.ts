import { MeterError, meter } from '../meter/index.ts'
import { Fault } from '../wire/fault.ts'
import type { Prepared } from './code.ts'
import { isComponent, readComponent } from './component/read.ts'
import { extismBlueprint } from './kinds/pdk/blueprint.ts'
import { wordsModule } from './kinds/pdk/words.ts'
import { checkWorld } from './kinds/plugin-world.ts'
import { checkWasi } from './wasi/signatures.ts'

/** Checks a hostile binary and meters all its code. It takes time in proportion, so it belongs on a thread. */
export function prepare(bytes: Uint8Array): Prepared {
  try {
    const { blueprint, modules } = takeApart(bytes)
    return { blueprint, modules: modules.map((module) => meter(module)) }
  } catch (error) {
    throw error instanceof MeterError ? Fault.from(error, 'invalid-plugin') : error
  }
}

function takeApart(bytes: Uint8Array): Prepared {
  const isCore = !isComponent(bytes) && bytes[4] === 1
  if (isCore) return { blueprint: extismBlueprint(bytes), modules: [wordsModule(), bytes] }
  const { plan, modules } = readComponent(bytes)
  // One that has any part of the contract is meant to be a plugin, and is told what it lacks.
  const isPlugin = [...plan.imports, ...plan.exports].some((func) => func.interface.startsWith('mortise:plugin/'))
  if (isPlugin) checkWorld(plan)
  checkWasi(plan)
  return { blueprint: { kind: isPlugin ? 'plugin' : 'component', plan }, modules }
}
