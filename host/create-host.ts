import { totalmem } from 'node:os'
import type { Joined } from './cluster/join.ts'
import type { Cluster, ClusterOptions } from './cluster/types.ts'
import type { RecordOptions } from './journal/record/options.ts'
import type { Recording } from './journal/record/recording.ts'
import { Host } from './kernel/host.ts'
import { Kernel, type KernelOptions } from './kernel/kernel.ts'
import { checkOptions } from './kernel/options.ts'
import type { Disposer } from './kernel/scope.ts'
import { FileLoader, type Inspection, type Source } from './platform/loader.ts'
import type { ThreadPool } from './platform/threads.ts'
import { Sandbox } from './sandbox/sandbox.ts'
import { serveAdmin } from './services/admin.ts'
import { serveBasics } from './services/basics.ts'
import { serveContext } from './services/context.ts'
import type { Job } from './services/job.ts'
import { logProblems, serveLog } from './services/log.ts'
import { NodeServices, type ServiceOptions } from './services/node/index.ts'
import type { ProtectedPaths } from './services/node/protection.ts'

export interface HostOptions extends KernelOptions, ServiceOptions {
  /** The threads of the `worker` placement. Past this many, instances share them. */
  maxThreads?: number
  /** Keeps a journal: in this file, or with `true` in the data folder. */
  record?: boolean | string | RecordOptions
  /** Makes this host a node of a cluster, on these NATS servers. */
  cluster?: ClusterOptions
}

const OPTIONS: (keyof HostOptions)[] = [
  'limits',
  'memory',
  'supervision',
  'clock',
  'onLog',
  'dataDir',
  'mounts',
  'protect',
  'store',
  'maxThreads',
  'record',
  'cluster',
]

/** A host that loads plugins from files. */
export class NodeHost extends Host<Source> {
  /** The recording, if `record` asked for one. */
  readonly journal: Recording | undefined
  /** Its part in a cluster, if `cluster` named one. */
  readonly cluster: Cluster | undefined
  readonly #loader: FileLoader
  readonly #services: NodeServices

  constructor(kernel: Kernel, loader: FileLoader, services: NodeServices, journal?: Recording, cluster?: Cluster) {
    super(kernel)
    this.journal = journal
    this.cluster = cluster
    this.#loader = loader
    this.#services = services
  }

  /** Where plugins keep their data, and the agent its sessions. */
  get dataDir(): string {
    return this.#services.dataDir
  }

  /** The folders that `mounts` named, as absolute paths. */
  get mounts(): Readonly<Record<string, string>> {
    return this.#services.mounts
  }

  /**
   * A job that one of your own calls began. Its end is also the event `job.completed`.
   *
   * @example
   * const { state, value } = await host.job(await host.call('report.start'))
   */
  async job(id: string): Promise<Job> {
    return this.#services.jobs.get(id, 'host')
  }

  /**
   * What a mount of this folder would hide or keep from being written, as real paths that exist now.
   *
   * @example
   * const { hidden, readOnly } = host.protectedPaths('.')
   */
  protectedPaths(folder: string): ProtectedPaths {
    return this.#services.protection.survey(folder)
  }

  /**
   * Keeps every plugin from a port of this machine, whatever it is granted.
   *
   * @example
   * server.listen(8080, () => server.on('close', host.reservePort(8080)))
   */
  reservePort(port: number): Disposer {
    return this.#services.reservePort(port)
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
  checkOptions(options, OPTIONS)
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
  const { record, dataDir, protect = [] } = options
  const journal = record
    ? new (await import('./journal/record/recording.ts')).Recording(kernel, sandbox, record, dataDir)
    : undefined
  const joined = options.cluster && (await joinCluster(kernel, options.cluster))
  const services = new NodeServices(kernel, {
    ...options,
    store: options.store ?? joined?.store,
    protect: [...protect, ...(journal?.paths ?? []), ...(joined?.files ?? [])],
  })
  for (const port of joined?.ports ?? []) services.reservePort(port)
  return new NodeHost(kernel, loader, services, journal, joined?.cluster)
}

async function joinCluster(kernel: Kernel, options: ClusterOptions): Promise<Joined> {
  try {
    return await (await import('./cluster/join.ts')).join(kernel, options)
  } catch (error) {
    await kernel.close()
    throw error
  }
}
