import type { Account } from '../guard.ts'
import type { GuestMemory } from '../memory.ts'
import type { Handles, HandleTable } from './handles.ts'

/** What the host's work costs a guest: near the number of instructions that it could have run in that time. */
export const FUEL = { call: 500, item: 50, byte: 1 }

/** The edge of a component instance, where the values of one function cross. */
export interface Boundary {
  budget: Account
  memory: GuestMemory
  handles: Handles
  owner: number
  table: HandleTable
  /** The host is on the other side, and knows a guest's resource by a handle. Another component gets the `rep`. */
  facesHost: boolean
}
