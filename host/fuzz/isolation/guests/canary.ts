import { encode } from '../../../wire/codec.ts'

/** It is in all that a guest must not see, and in nothing that a guest is given or says. */
export const CANARY = 'canary-51d7e0'

/** When each forbidden file was last changed, by which a look at one is known. */
export const CANARY_TIME = 1_234_567_000

export function holdsCanary(value: unknown): boolean {
  const { buffer, byteOffset, length } = value instanceof Uint8Array ? value : (encode(value, 'output') as Uint8Array)
  return Buffer.from(buffer, byteOffset, length).includes(CANARY)
}
