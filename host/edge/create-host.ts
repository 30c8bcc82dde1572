import type { PluginHandle } from '../kernel/handle.ts'
import { Host } from '../kernel/host.ts'
import { Kernel, type KernelOptions } from '../kernel/kernel.ts'
import { Sandbox } from '../sandbox/sandbox.ts'
import { serveBasics } from '../services/basics.ts'
import type { Job } from '../services/job.ts'
import { logProblems, serveLog } from '../services/log.ts'
import { Quota } from '../services/quota.ts'
import { Fault } from '../wire/fault.ts'
import type { BundledPlugin, ServiceOptions, Shared } from './bundled.ts'
import { BundleLoader } from './loader.ts'
import { shareThread, withDefaults } from './runtime.ts'

/** A recording that is under way. */
export interface Journal {
  /** Resolves once all that has been recorded is written, and rejects if the recording has failed. */
  flush(): Promise<void>
}

export interface HostOptions extends KernelOptions, ServiceOptions {
  /** Keeps a journal. It is what `recordTo` in `mortise/edge/journal` returns. */
  record?(kernel: Kernel, sandbox: Sandbox): Journal
}

export type Plugin = PluginHandle<BundledPlugin>

/** A host that loads plugins from bundles. */
export class EdgeHost extends Host<BundledPlugin> {
  /** The recording, if `record` asked for one. */
  readonly journal: Journal | undefined
  readonly #shared: Shared

  constructor(kernel: Kernel, shared: Shared, journal?: Journal) {
    super(kernel)
    this.journal = journal
    this.#shared = shared
  }

  /** A job that one of your own calls began. It outlasts this host if that was given a `store`. */
  async job(id: string): Promise<Job> {
    const { jobs } = this.#shared
    if (!jobs) throw new Fault('not-found', 'There are no jobs until a bundled plugin is loaded.')
    return jobs.get(id, 'host')
  }
}

/**
 * A host with no plugins yet. In a Worker, make one for each request, or one for each Durable Object.
 *
 * @example
 * import { markdown } from './bundle/index.js'
 *
 * const host = await createHost()
 * await host.load(markdown)
 * await host.call('markdown.render', { text: '# Hi' })
 */
export async function createHost(options: HostOptions = {}): Promise<EdgeHost> {
  const { record, onLog = logProblems } = options
  if (record && typeof record !== 'function') {
    throw new Fault(
      'invalid-input',
      'There are no files here. Give record what recordTo in mortise/edge/journal returns.',
    )
  }
  shareThread()
  const sandbox = new Sandbox()
  const shared: Shared = { quota: new Quota() }
  const loader = new BundleLoader(sandbox, (service) => service(kernel, options, shared))
  const kernel: Kernel = new Kernel(loader, withDefaults({ ...options, onLog }))
  serveBasics(kernel)
  serveLog(kernel)
  return new EdgeHost(kernel, shared, record?.(kernel, sandbox))
}
