import { type Awaitable, after } from './awaitable.ts'
import { Fault } from './fault.ts'
import { MAX_PROBLEMS, type Problem, phrase, type Side } from './problem.ts'
import { compilePatterns } from './schema/pattern.ts'
import { type Failure, problemsOf } from './schema/report.ts'
import { Run } from './schema/run.ts'

export type { Problem }

/** A JSON Schema, draft 2020-12. */
export type Schema = boolean | Record<string, unknown>

/** What is wrong with a value, or undefined if nothing is. Throws `too-large` if finding out would take too long. */
export type Check = (value: unknown) => Problem[] | undefined

/** Generated source calls into `Run`, so it is good only for the same format. A cache has this in its key. */
export const CHECK_FORMAT = 1

/** What the source from `generateCheck` evaluates to. */
export type CheckFactory = (run: Run) => {
  format: number
  patterns: string[]
  validate: ((value: unknown) => boolean) & { errors?: Failure[] | null }
}

/** The check that generated source describes. It is a promise only for a pattern that needs re2js to be loaded. */
export function checkFrom(factory: CheckFactory): Awaitable<Check> {
  const run = new Run()
  const { format, patterns, validate } = factory(run)
  if (format !== CHECK_FORMAT) {
    throw new Fault(
      'invalid-plugin',
      'This schema was compiled by another version of Mortise. Bundle the plugin again.',
    )
  }
  return after(compilePatterns(patterns), (compiled): Check => {
    run.patterns = compiled
    return (value) => {
      if (run.passes(validate, value ?? null)) return undefined
      const failures = validate.errors ?? []
      validate.errors = null
      return problemsOf(failures)
    }
  })
}

/**
 * `checkFrom`, for source that is still text. That text is code: it must come from `generateCheck`, never from a plugin.
 *
 * @example
 * const check = await loadCheck(generateCheck({ type: 'string' }))
 * check(1) // [{ path: '', expected: 'a string', received: '1' }]
 */
export function loadCheck(source: string): Awaitable<Check> {
  return checkFrom(new Function(`return ${source}`)())
}

/** The fault for a value that failed its check, worded so that a model can correct itself. */
export function refusal(capabilityId: string, side: Side, all: Problem[]): Fault {
  const problems = all.slice(0, MAX_PROBLEMS)
  const lines = problems.map((problem) => `\n  ${phrase(problem)}`).join('')
  const more = all.length >= MAX_PROBLEMS ? '\n  There may be more.' : ''
  return new Fault(`invalid-${side}`, `The ${side} of ${capabilityId} does not match its schema:${lines}${more}`, {
    details: { problems },
  })
}
