import { existsSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

/** The folder of one public test suite, or undefined, with a notice, where the suites are not beside the checkout. */
export function conformance(suite) {
  const folder = fileURLToPath(new URL(`../../../shared/conformance/${suite}`, import.meta.url))
  if (existsSync(folder)) return folder
  console.warn(`Skipping the ${suite} suite: there is no ../shared/conformance/${suite}.`)
}
