import { dirname, join, resolve } from 'node:path'
import type { Driver, Package } from '../kernel/driver.ts'
import { Grants } from '../kernel/grants.ts'
import type { Loader } from '../kernel/kernel.ts'
import type { Manifest } from '../kernel/manifest.ts'
import { MAX_MANIFEST_SIZE } from '../kernel/manifest.ts'
import type { Release } from '../kernel/plugins/release.ts'
import type { Blueprint } from '../sandbox/code.ts'
import { qualifiedName } from '../sandbox/component/signature.ts'
import { linkerFor } from '../sandbox/kinds/index.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import { Fault } from '../wire/fault.ts'
import { type Check, loadCheck, type Schema } from '../wire/schema.ts'
import { cached, sha256 } from './cache.ts'
import { codeOf, preparedOf } from './compile.ts'
import { findManifest, MAX_BINARY_BYTES, readPluginFile } from './plugin-files.ts'
import type { Described } from './preparation.thread.ts'

/** The path of a plugin's folder. */
export type Source = string | Uint8Array

/** What can be known of a plugin without running any of it. */
export interface Inspection {
  manifest: Manifest
  /** The SHA-256 of its binary. */
  hash: string
  kind: Blueprint['kind']
  /** What its manifest declares, in the words of grants. */
  asks: readonly string[]
  /** The functions that its binary imports. */
  imports: string[]
}

type Description = Pick<Package, 'manifest' | 'checks' | 'config'>

/** Tenants tend to share a few manifests, and with them their compiled checks. */
const MAX_REMEMBERED = 64

/** Finds plugins on disk. A binary is not read until its plugin starts. */
export class FileLoader implements Loader<Source> {
  readonly #sandbox: Sandbox
  readonly #descriptions = new Map<string, Description>()

  constructor(sandbox: Sandbox) {
    this.#sandbox = sandbox
  }

  async open(source: Source): Promise<Package> {
    const { description, folder, binary } = await this.#find(source)
    const load = async (release: Release): Promise<Driver> => {
      const code = await codeOf(readBinary(binary), binary)
      return this.#sandbox.driver(code, await linkerFor(code.blueprint), release)
    }
    return { ...description, path: folder, load }
  }

  async inspect(source: Source): Promise<Inspection> {
    const { description, binary } = await this.#find(source)
    const { manifest } = description
    const bytes = readBinary(binary)
    const hash = sha256(bytes)
    const { kind, plan } = (await preparedOf(bytes, binary, hash)).blueprint
    const asks = new Grants(manifest.name, manifest).declared
    return { manifest, hash, kind, asks, imports: plan.imports.map(qualifiedName) }
  }

  async compile(schema: Schema, options?: { defaults: boolean }): Promise<Check> {
    const { generateCheck } = await import('../wire/schema-compiler.ts')
    return loadCheck(generateCheck(schema, options))
  }

  async #find(source: Source): Promise<{ description: Description; folder: string; binary: string }> {
    if (typeof source !== 'string') throw new Fault('invalid-plugin', "A plugin is loaded by its folder's path.")
    const file = findManifest(source)
    const description = await this.#describe(readPluginFile(file, MAX_MANIFEST_SIZE).toString(), file)
    const folder = resolve(dirname(file))
    return { description, folder, binary: join(folder, description.manifest.entrypoint) }
  }

  async #describe(text: string, file: string): Promise<Description> {
    const known = this.#descriptions.get(text)
    if (known) return known
    const describe = async (): Promise<Described> =>
      (await import('./preparation.ts')).offThread('describe', text, file)
    const { manifest, checks, config } = await cached('manifest', sha256(text), describe)
    const load = async (source?: string): Promise<Check | undefined> => (source ? loadCheck(source) : undefined)
    const description: Description = { manifest, checks: Object.create(null), config: await load(config) }
    for (const [index, { input, output }] of checks.entries()) {
      description.checks[manifest.capabilities[index].id] = { input: await load(input), output: await load(output) }
    }
    if (this.#descriptions.size >= MAX_REMEMBERED) this.#descriptions.clear()
    this.#descriptions.set(text, description)
    return description
  }
}

const readBinary = (file: string): Buffer => readPluginFile(file, MAX_BINARY_BYTES, ' Build it with mortise build.')
