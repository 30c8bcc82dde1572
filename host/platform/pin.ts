import { Fault } from '../wire/fault.ts'
import { sha256 } from './cache.ts'

/** Refuses bytes that do not have the SHA-256 that they are pinned to, if they are. */
export function checkPin(bytes: Uint8Array, file: string, expected: string | undefined): void {
  const actual = expected === undefined ? undefined : sha256(bytes)
  if (actual === expected?.toLowerCase()) return
  throw new Fault(
    'invalid-plugin',
    `${file} has changed since it was pinned: its SHA-256 is ${actual}, and should be ${expected}.\n` +
      'Restore the file or, if the change is meant, add it again with mortise add.',
    { details: { file, expected, actual } },
  )
}
