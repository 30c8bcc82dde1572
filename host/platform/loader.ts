import type { Driver, LoadOptions, Package } from '../kernel/driver.ts'
import { Grants } from '../kernel/grants.ts'
import type { Loader } from '../kernel/kernel.ts'
import type { Manifest } from '../kernel/manifest.ts'
import type { Release } from '../kernel/plugins/release.ts'
import type { Blueprint } from '../sandbox/code.ts'
import { linkerFor } from '../sandbox/kinds/index.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import { type Check, loadCheck, type Schema } from '../wire/schema.ts'
import { cached, sha256 } from './cache.ts'
import { codeOf, preparedOf } from './compile.ts'
import type { Described } from './preparation.thread.ts'
import { type Binary, type Found, find, type Source } from './source.ts'

export type { Source }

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
  /** The functions that its binary exports and that cannot be capabilities, each with the reason. */
  withheld: { name: string; reason: string }[]
}

type Opened = Package & { binary: Binary }

export type Description = Pick<Package, 'manifest' | 'checks' | 'config' | 'aliases'>

/** Tenants tend to share a few manifests, and with them their compiled checks. */
const MAX_REMEMBERED = 64

/** Finds plugins on disk. The binary in a folder is not read until its plugin starts. */
export class FileLoader implements Loader<Source> {
  readonly #sandbox: Sandbox
  readonly #descriptions = new Map<string, Description>()

  constructor(sandbox: Sandbox) {
    this.#sandbox = sandbox
  }

  async open(source: Source, options: LoadOptions = {}): Promise<Opened> {
    return this.openFound(await find(source, options.hash), options)
  }

  async openFound(found: Found, options: LoadOptions): Promise<Opened> {
    const { manifest, path, declared } = found
    const description = manifest
      ? await this.#describe(manifest.text, manifest.file)
      : await (await import('./bare.ts')).describeBare(found, options, (text, file) => this.#describe(text, file))
    const binary = found.binary(description.manifest.entrypoint)
    const load = async (release: Release): Promise<Driver> => {
      const code = await codeOf(binary.read(), binary.file)
      const { blueprint } = code
      if (blueprint.kind !== 'plugin') (await import('../sandbox/kinds/needs.ts')).checkNeeds(blueprint, release)
      return this.#sandbox.driver(code, await linkerFor(blueprint), release, declared?.settings)
    }
    return { ...description, path, binary, load }
  }

  async inspect(source: Source, options?: LoadOptions): Promise<Inspection> {
    const { manifest, binary } = await this.open(source, options)
    const bytes = binary.read()
    const hash = sha256(bytes)
    const { blueprint } = await preparedOf(bytes, binary.file, hash)
    const { imports, withheld } = (await import('../sandbox/kinds/surface.ts')).surfaceOf(blueprint)
    const asks = new Grants(options?.as ?? manifest.name, manifest).declared
    return { manifest, hash, kind: blueprint.kind, asks, imports, withheld }
  }

  async compile(schema: Schema, options?: { defaults: boolean }): Promise<Check> {
    const { generateCheck } = await import('../wire/schema-compiler.ts')
    return loadCheck(generateCheck(schema, options))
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
