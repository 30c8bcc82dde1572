// What `mortise bundle` writes, and `mortise/edge` reads.
import type { Package } from '../kernel/driver.ts'
import type { LoadEntry } from '../kernel/host.ts'
import type { Kernel } from '../kernel/kernel.ts'
import type { Manifest } from '../kernel/manifest.ts'
import type { Release } from '../kernel/plugins/release.ts'
import type { Blueprint, Code, Linker } from '../sandbox/code.ts'
import type { ExtismSettings } from '../sandbox/kinds/pdk/abi.ts'
import type { Jobs } from '../services/job.ts'
import type { Store } from '../services/kv/store.ts'
import type { Quota } from '../services/quota.ts'

/** Changes whenever a bundle's files would be read differently. */
export const BUNDLE_FORMAT = 1

/**
 * One export of a bundle. It is code that your build trusts, made from a plugin that it need not trust.
 *
 * @example
 * import { markdown } from './bundle/index.js'
 * await host.load(markdown)
 */
export interface BundledPlugin {
  readonly manifest: Manifest
  /** The format of the bundle, and the version of Mortise that made it. */
  readonly madeBy: { format: number; version: string }
  /** The checks of the manifest's schemas. */
  checks(): Promise<Pick<Package, 'checks' | 'config'>>
  code(): Promise<Code>
  readonly link: Linker
  /** Those that its manifest could be granted. */
  readonly services: readonly Service[]
  /** Refuses a component or an Extism plugin with an import that no capability meets. */
  checkNeeds?(blueprint: Blueprint, release: Release): void
  readonly aliases?: Package['aliases']
  readonly extism?: ExtismSettings
}

/** A plugin with what the project says of it. A bundle's default export lists these, for `host.loadAll`. */
export type BundleEntry = LoadEntry<BundledPlugin>

/** What the embedder gives the services. */
export interface ServiceOptions {
  /** Keeps `kv` and jobs. There are four in `mortise/edge/stores`. */
  store?: Store
  /** What `env:` and `secret:` grants read, unless a plugin is loaded with its own. */
  env?: Record<string, string | undefined>
  /** Sends the requests of `http.fetch`, in place of the runtime's own `fetch`. */
  fetch?(url: string, init: RequestInit): Promise<Response>
}

/** What the services of one host have in common. */
export interface Shared {
  readonly quota: Quota
  /** There are none before the first bundled plugin. */
  jobs?: Jobs
}

/** Adds capabilities to a host. It runs once, before the first plugin that lists it is loaded. */
export type Service = (kernel: Kernel, options: ServiceOptions, shared: Shared) => void
