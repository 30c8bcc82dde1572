import type { Package } from '../kernel/driver.ts'
import { type Check, type CheckFactory, checkFrom } from '../wire/schema.ts'

type Checks = Pick<Package, 'checks' | 'config'>
type Generated = [id: string, input: CheckFactory | undefined, output: CheckFactory | undefined]

const load = async (factory?: CheckFactory): Promise<Check | undefined> => factory && checkFrom(factory)

/** The checks of a bundled plugin, which are set up at its first load and then shared by every host. */
export function checksOf(capabilities: Generated[], config?: CheckFactory): () => Promise<Checks> {
  let known: Checks | undefined
  return async () => {
    if (known) return known
    const checks: Checks['checks'] = Object.create(null)
    for (const [id, input, output] of capabilities)
      checks[id] = { input: await load(input), output: await load(output) }
    known = { checks, config: await load(config) }
    return known
  }
}
