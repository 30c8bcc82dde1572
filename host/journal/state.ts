// A saved instance as the fields of a line, and back.
import type { GuestState } from '../sandbox/boundary.ts'
import type { InstanceLine } from './entries.ts'

type StateFields = Pick<InstanceLine, 'state' | 'memory'>

/** In base64 it still fits a line. A larger instance is not saved. */
export const MAX_SAVED_MEMORY = 180 * 2 ** 20

export function stateFields({ snapshot: { memories, globals }, program, resets }: GuestState): StateFields {
  const sizes = memories.map(({ length }) => length)
  const memory = new Uint8Array(sizes.reduce((sum, size) => sum + size, 0))
  let at = 0
  for (const bytes of memories) {
    memory.set(bytes, at)
    at += bytes.length
  }
  return { state: { sizes, globals, program, resets }, memory }
}

export function stateOf({ state, memory }: StateFields): GuestState | undefined {
  if (!state || !memory) return undefined
  const { sizes, globals, program, resets } = state
  let at = 0
  const memories = sizes.map((size) => {
    at += size
    return memory.subarray(at - size, at)
  })
  return { snapshot: { version: 1, memories, globals, revision: 0, adoptable: true }, program, resets }
}
