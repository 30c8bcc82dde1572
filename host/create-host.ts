import { totalmem } from 'node:os'
import { Host } from './kernel/host.ts'
import { Kernel, type KernelOptions } from './kernel/kernel.ts'
import { FileLoader, type Inspection, type Source } from './platform/loader.ts'
import type { ThreadPool } from './platform/threads.ts'
import { Sandbox } from './sandbox/sandbox.ts'
import { serveAdmin } from './services/admin.ts'
import { serveBasics } from './services/basics.ts'
import { serveContext } from './services/context.ts'
import { logProblems, serveLog } from './services/log.ts'

export interface HostOptions extends KernelOptions {
  /** Where plugins keep their data. It is made when the first one needs it. */
  dataDir?: string
  /** Folders by name, which `fs:` grants open. */
  mounts?: Record<string, string>
  /** Files that no mount may expose. */
  protect?: string[]
  /** The threads of the `worker` placement. Past this many, instances share them. */
  maxThreads?: number
}

/** A host that loads plugins from files. */
export class NodeHost extends Host<Source> {
  readonly #loader: FileLoader

  constructor(kernel: Kernel, loader: FileLoader) {
    super(kernel)
    this.#loader = loader
  }

  /**
   * What a plugin offers, asks for and imports. None of its code runs.
   *
   * @example
   * const { manifest, asks } = await host.inspect('plugins/weather')
   */
  inspect(source: Source): Promise<Inspection> {
    return this.#loader.inspect(source)
  }
}

/**
 * A host with no plugins yet.
 *
 * @example
 * const host = await createHost({ dataDir: '.mortise' })
 * await host.load('plugins/markdown')
 * await host.call('markdown.render', { text: '# Hi' })
 * await host.close()
 */
export async function createHost(options: HostOptions = {}): Promise<NodeHost> {
  let threads: Promise<ThreadPool> | undefined
  const sandbox = new Sandbox(async (code, settings) => {
    threads ??= import('./platform/threads.ts').then(({ ThreadPool }) => new ThreadPool(options.maxThreads))
    return (await threads).place(code, settings)
  })
  const loader = new FileLoader(sandbox)
  const memory = options.memory ?? Math.floor(Math.min(totalmem(), process.constrainedMemory?.() || Infinity) / 2)
  const kernel = new Kernel(loader, { ...options, memory, onLog: options.onLog ?? logProblems })
  kernel.onClose.push(async () => (await threads)?.close())
  for (const serve of [serveBasics, serveLog, serveContext, serveAdmin]) serve(kernel)
  return new NodeHost(kernel, loader)
}
