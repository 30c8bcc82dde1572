import { encode } from '../../wire/codec.ts'
import type { Fault } from '../../wire/fault.ts'
import type { Result } from '../boundary.ts'

/** The end of an entry that the linker turned away, and that so costs the plugin nothing. */
export function refusing({ code, message, details }: Fault): Result {
  return failing(code, message, details)
}

/** The end of an entry in which the guest reported an error. `code` is the linker's word, never the guest's. */
export function failing(code: string, message: string, details?: unknown): Result {
  const encoded = details === undefined ? undefined : encode(details, 'output')
  return { fault: { code, message, details: encoded, transient: false } }
}
