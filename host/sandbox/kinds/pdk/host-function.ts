import { after } from '../../../wire/awaitable.ts'
import { describe, Misfit } from '../../../wire/problem.ts'
import type { CoreFunction } from '../../component/guard.ts'
import type { Machine } from '../../machine.ts'
import { importId } from '../ids.ts'
import type { Import } from './abi.ts'
import type { Blocks } from './blocks.ts'
import { contentOf } from './payload.ts'

/**
 * A custom host function, as a call to a capability. The input is the list of its arguments: bytes for the address of a
 * block, and else the number. A number in the output is returned as it is, and any other value in a new block.
 */
export function hostFunction({ module, name, type }: Import, machine: Machine, blocks: Blocks): CoreFunction {
  const id = importId(module, name)
  const [result] = type.results

  const argumentOf = (value: number | bigint): unknown =>
    typeof value === 'bigint' && blocks.lengthOf(Number(value)) !== undefined ? blocks.read(Number(value)) : value

  function resultOf(output: unknown): number | bigint | undefined {
    if (result === undefined) return undefined
    const value = typeof output === 'boolean' || output === null ? Number(output) : output
    const isNumber = typeof value === 'number' || typeof value === 'bigint'
    if (result !== 'i64' && isNumber) return Number(value)
    if (result === 'i64' && (typeof value === 'bigint' || Number.isInteger(value))) return BigInt(value as number)
    if (result === 'i64') return BigInt(blocks.store(contentOf(value)))
    throw Misfit.fault(new Misfit(`a number from ${id}`, describe(value)), 'output')
  }

  return (...values: (number | bigint)[]) => after(machine.call(id, values.map(argumentOf), true), resultOf)
}
