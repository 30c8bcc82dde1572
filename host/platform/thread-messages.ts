import type { Answer, Entry, Exit, GuestState, Request, Result } from '../sandbox/boundary.ts'
import type { Code } from '../sandbox/code.ts'
import type { MachineSettings } from '../sandbox/machine.ts'
import type { Encoded } from '../wire/codec.ts'

/** Each names the instance that it concerns. `stop` is shared memory, which is 1 once the guest must end. */
export type ToThread = { id: number } & (
  | { type: 'create'; code: Code; settings: MachineSettings; stop: Int32Array }
  | { type: 'enter'; entry: Entry }
  | { type: 'answer'; answer: Answer }
  | { type: 'save' }
  | { type: 'dispose' }
)

export type FromThread = { id: number } & (
  | { type: 'ask'; request: Request }
  | { type: 'exit'; exit: Exit; result: Result | undefined }
  | { type: 'saved'; state: GuestState | undefined }
)

/** A view would take all of its buffer to the other thread, and that may be a guest's whole memory. */
export function alone<T extends Encoded | undefined>(value: T): T {
  return (value instanceof Uint8Array ? new Uint8Array(value) : value) as T
}

export function resultAlone<T extends Result>(result: T): T {
  const { value, fault } = result
  return { ...result, value: alone(value), fault: fault && { ...fault, details: alone(fault.details) } }
}
