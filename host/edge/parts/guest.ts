// Each file in this folder is an entry point, `mortise/edge/parts/NAME`, which only generated code imports.
// This one is what every bundled plugin needs.
import { serveAdmin } from '../../services/admin.ts'
import { serveContext } from '../../services/context.ts'
import { serveEnv } from '../../services/env.ts'
import { Jobs } from '../../services/job.ts'
import { serveTimer } from '../../services/timer.ts'
import { serveAbsent } from '../absent.ts'
import type { Service } from '../bundled.ts'
import { MAX_PENDING_JOBS } from '../runtime.ts'
import { memoryStore } from '../stores/memory.ts'

export { checksOf } from '../checks.ts'
export { codeOf } from '../modules.ts'

/** The services that need no declaration, and those that are too small to leave out. */
export const basics: Service = (kernel, { env = {}, store = memoryStore() }, shared) => {
  for (const serve of [serveTimer, serveContext, serveAdmin]) serve(kernel)
  serveEnv(kernel, env)
  shared.jobs = new Jobs(kernel, store, shared.quota, MAX_PENDING_JOBS)
  serveAbsent(kernel.registry)
}
