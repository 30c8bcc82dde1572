import { lstatSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { hostname } from 'node:os'
import { join } from 'node:path'
import type { Release } from '../../kernel/plugins/release.ts'
import type { Scope } from '../../kernel/scope.ts'
import { now } from '../../kernel/time.ts'
import { realPath, walk } from './paths.ts'

/** A disk gives even an empty file or folder about this much. */
const ENTRY_BYTES = 4096
/** Another process may write to `data` too, so it is counted again after this many times what counting took. */
const RECOUNT = { factor: 50, leastMs: 1000 }

const ERASE = { recursive: true, force: true }
const PRIVATE = { recursive: true, mode: 0o700 }

/** What a path counts for against a quota: nothing, if it is not there. */
export function costOf(path: string): number {
  const stats = lstatSync(path, { throwIfNoEntry: false })
  return stats ? costOfFile(stats.isFile() ? stats.size : 0) : 0
}

export const costOfFile = (size: number): number => Math.max(size, ENTRY_BYTES)

interface Holdings {
  roots: { data?: string; tmp?: string }
  /** By mount. For the operator's mounts it is only what this plugin has added since it started. */
  bytes: Map<string, number>
  recountAt: number
}

const newHoldings = (): Holdings => ({ roots: {}, bytes: new Map(), recountAt: 0 })

/** The mounts `data` and `tmp` of every plugin, and the count of what each plugin keeps in files. */
export class PrivateFolders {
  readonly #data: string
  readonly #tmp: string
  #swept = false

  constructor(dataDir: string) {
    this.#data = join(dataDir, 'files-1')
    this.#tmp = join(dataDir, 'tmp')
  }

  rootOf({ name, scope }: Release, mount: 'data' | 'tmp'): string {
    const { roots } = scope.local(newHoldings)
    if (!roots[mount] && mount === 'data') mkdirSync(this.#dataOf(name), PRIVATE)
    roots[mount] ??= realPath(mount === 'data' ? this.#dataOf(name) : this.#newTmp(scope))
    return roots[mount]
  }

  used({ name, scope }: Release): number {
    const holdings = scope.local(newHoldings)
    const start = now()
    if (start >= holdings.recountAt) {
      const root = this.#dataOf(name)
      let bytes = 0
      try {
        for (const path of walk(root)) if (path !== root) bytes += costOf(path)
      } catch {
        // Another process has moved a folder meanwhile, so this count is short.
        bytes = Math.max(bytes, holdings.bytes.get('data') ?? 0)
      }
      holdings.bytes.set('data', bytes)
      holdings.recountAt = now() + Math.max(RECOUNT.leastMs, (now() - start) * RECOUNT.factor)
    }
    return [...holdings.bytes.values()].reduce((sum, bytes) => sum + bytes, 0)
  }

  /** `mount` is a private one's name, or any other's with a slash before it. */
  charge({ scope }: Release, mount: string, growth: number): void {
    const { bytes } = scope.local(newHoldings)
    bytes.set(mount, Math.max(0, (bytes.get(mount) ?? 0) + growth))
  }

  purge(name: string): Promise<void> {
    return rm(this.#dataOf(name), ERASE)
  }

  /** Two names that differ only in case get two folders, on any file system. */
  #dataOf(name: string): string {
    return join(this.#data, name.replace(/[A-Z]/g, '^$&'))
  }

  /** Each start gets a new one, so a process never empties another's. */
  #newTmp(scope: Scope): string {
    mkdirSync(this.#tmp, PRIVATE)
    const machine = `${encodeURIComponent(hostname())}@`
    for (const name of this.#swept ? [] : readdirSync(this.#tmp)) {
      const isOrphan = name.startsWith(machine) && !isRunning(Number.parseInt(name.slice(machine.length), 10))
      if (isOrphan) rmSync(join(this.#tmp, name), ERASE)
    }
    this.#swept = true
    const folder = mkdtempSync(join(this.#tmp, `${machine}${process.pid}-`))
    scope.defer(() => rmSync(folder, ERASE))
    return folder
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH'
  }
}
