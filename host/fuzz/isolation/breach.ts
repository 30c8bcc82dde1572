import { Fault } from '../../wire/fault.ts'

/** A promise of Mortise's that did not hold. */
export class Breach extends Error {}

export function insist(holds: boolean, otherwise: string): asserts holds {
  if (!holds) throw new Breach(otherwise)
}

/** How the engine words a mistake in the host's own code. Such an error is often wrapped as a fault on its way out. */
const ACCIDENT =
  /Cannot (read|set|convert|destructure|mix|use 'in')|is not (a function|iterable|defined)|Maximum call stack|Invalid (typed )?(array|string) length|outside the bounds of the DataView|cannot be converted to a BigInt|argument must be of type/

/** Bad input has to end in a fault that somebody meant to give. */
export function insistOnClear(error: unknown): void {
  if (error instanceof Breach) throw error
  if (error instanceof Fault && error.message !== '' && !ACCIDENT.test(error.message)) return
  const { stack } = Object(error instanceof Fault ? (error.cause ?? error) : error)
  throw new Breach(`It ended in no clear fault: ${stack ?? error}`)
}

/** The same for a report, which quotes what went wrong. */
export function insistOnClearWords(words: string): void {
  insist(!ACCIDENT.test(words), `A report is not clear: ${words}`)
}

/** What `work` gives, or undefined if it ends in a clear fault. */
export async function unlessRefused<T>(work: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await work()
  } catch (error) {
    insistOnClear(error)
    return undefined
  }
}
