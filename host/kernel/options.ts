import { Fault } from '../wire/fault.ts'
import { nearest } from '../wire/nearest.ts'
import { LIMIT_NAMES } from './limits.ts'

/** Refuses an option that was plainly meant as another. Passed over, it would leave a plugin without its limit. */
export function checkOptions(options: object, known: readonly string[]): void {
  for (const name of Object.keys(options).filter((name) => !known.includes(name))) {
    const meant = (LIMIT_NAMES as string[]).includes(name)
      ? `limits: { ${name} }`
      : nearest(name, known).find((other) => other[0] === name[0])
    if (meant) throw new Fault('invalid-input', `${name} is not an option. Did you mean ${meant}?`)
  }
}
