import { Misfit } from './problem.ts'

/** The largest encoded value. It is held several times over during a call, so it must be small beside a guest's memory. */
export const MAX_VALUE_BYTES = 16 * 2 ** 20

/** Arrays and maps inside each other. Every reader on both sides recurses, and none may run out of stack. */
export const MAX_DEPTH = 128

/** Array items and map entries in all. One byte on the wire can become an object of fifty in the host. */
export const MAX_ITEMS = 1_000_000

/** The widest integers that MessagePack holds: int64 below zero, uint64 above. */
export function fits64Bits(integer: bigint): boolean {
  return integer >= -(2n ** 63n) && integer < 2n ** 64n
}

/** The one form that an integer takes in the host: a number when that is safe, a bigint otherwise. */
export function narrow(integer: bigint): number | bigint {
  const number = Number(integer)
  return Number.isSafeInteger(number) ? number : integer
}

export const tooManyBytes = (): Misfit => Misfit.tooLarge(`${MAX_VALUE_BYTES / 2 ** 20} MiB`)
export const tooDeep = (): Misfit => Misfit.tooLarge(`${MAX_DEPTH} levels of nesting`)
export const tooManyItems = (): Misfit => Misfit.tooLarge(`${MAX_ITEMS.toLocaleString('en')} items`)
