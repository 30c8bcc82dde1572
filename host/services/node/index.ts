import { resolve } from 'node:path'
import type { Kernel } from '../../kernel/kernel.ts'
import type { Disposer } from '../../kernel/scope.ts'
import { cacheDir, userDataDir } from '../../platform/folders.ts'
import { serveEnv } from '../env.ts'
import { serveFs } from '../fs/serve.ts'
import { serveHttp } from '../http/serve.ts'
import { Jobs } from '../job.ts'
import { serveKv } from '../kv/serve.ts'
import type { Store } from '../kv/store.ts'
import { Quota } from '../quota.ts'
import { serveTimer } from '../timer.ts'
import { NodeFileSystem } from './file-system.ts'
import { LmdbStore } from './lmdb-store.ts'
import { Mounts } from './mounts.ts'
import { PrivateFolders } from './private-folders.ts'
import { Protection } from './protection.ts'

export interface ServiceOptions {
  /** Where plugins keep their data, by default the user's data folder. It is made when the first one needs it. */
  dataDir?: string
  /** Folders by name, which `fs:` grants open. */
  mounts?: Record<string, string>
  /** Files that no mount may expose. */
  protect?: string[]
  /** Keeps `kv` and jobs, in place of the file in `dataDir`. */
  store?: Store
}

/** The services that reach the outside world, as Node provides it. */
export class NodeServices {
  readonly dataDir: string
  readonly mounts: Record<string, string>
  readonly jobs: Jobs
  readonly protection: Protection
  readonly #reservations = new Set<{ port: number }>()
  #reserved = new Set<number>()

  constructor(kernel: Kernel, options: ServiceOptions) {
    const dataDir = resolve(options.dataDir ?? userDataDir())
    this.dataDir = dataDir
    const store = options.store ?? storeIn(dataDir, kernel)
    const quota = new Quota()
    serveTimer(kernel)
    serveEnv(kernel, process.env)
    serveKv(kernel, store, quota)
    this.jobs = new Jobs(kernel, store, quota)

    const folders = new PrivateFolders(dataDir)
    kernel.onPurge.push((name) => folders.purge(name))
    this.protection = new Protection([dataDir, userDataDir(), cacheDir(), ...(options.protect ?? [])], kernel.plugins)
    const mounts = new Mounts(options.mounts ?? {}, folders, this.protection)
    this.mounts = mounts.shared
    serveFs(kernel, new NodeFileSystem(mounts, folders, quota, store.waits))

    let undici: Promise<typeof import('./undici-transport.ts')> | undefined
    const load = (): NonNullable<typeof undici> => {
      undici ??= import('./undici-transport.ts')
      return undici
    }
    kernel.beforeStart.push(async ({ grants }) => {
      if (grants.granted.some((words) => words.startsWith('net:'))) await load()
    })
    serveHttp(kernel, async (...request) => (await load()).send(...request, this.#reserved), process.env)
  }

  reservePort(port: number): Disposer {
    const reservation = { port }
    const update = (): void => {
      this.#reserved = new Set(Array.from(this.#reservations, ({ port }) => port))
    }
    this.#reservations.add(reservation)
    update()
    return (): void => {
      if (this.#reservations.delete(reservation)) update()
    }
  }
}

function storeIn(dataDir: string, kernel: Kernel): Store {
  const store = new LmdbStore(dataDir)
  kernel.beforeStart.push((release) => (release.grants.allows('kv') ? store.prepare() : undefined))
  kernel.onClose.push(() => store.close())
  return store
}
