import type { Driver, Package } from '../kernel/driver.ts'
import type { Loader } from '../kernel/kernel.ts'
import { VERSION } from '../kernel/version.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import { Fault } from '../wire/fault.ts'
import { BUNDLE_FORMAT, type BundledPlugin, type Service } from './bundled.ts'

/** Opens the plugins of bundles. Their modules are not fetched until they start. */
export class BundleLoader implements Loader<BundledPlugin> {
  readonly #sandbox: Sandbox
  readonly #install: (service: Service) => void
  readonly #installed = new Set<Service>()

  constructor(sandbox: Sandbox, install: (service: Service) => void) {
    this.#sandbox = sandbox
    this.#install = install
  }

  async open(plugin: BundledPlugin): Promise<Package> {
    if (typeof plugin?.code !== 'function') {
      throw new Fault('invalid-plugin', 'mortise/edge loads the exports of a bundle. Make one with mortise bundle.')
    }
    const { manifest, madeBy, link, services, aliases, extism } = plugin
    if (madeBy.format !== BUNDLE_FORMAT || madeBy.version !== VERSION) {
      const problem = `${manifest.name} was bundled by Mortise ${madeBy.version}, and this is ${VERSION}.`
      throw new Fault('invalid-plugin', `${problem} Run mortise bundle again.`)
    }
    for (const service of services) {
      if (!this.#installed.has(service)) this.#install(service)
      this.#installed.add(service)
    }
    const load: Package['load'] = async (release): Promise<Driver> => {
      const code = await plugin.code()
      plugin.checkNeeds?.(code.blueprint, release)
      return this.#sandbox.driver(code, link, release, extism)
    }
    return { manifest, aliases, ...(await plugin.checks()), load }
  }

  compile(): never {
    throw new Fault(
      'invalid-plugin',
      'mortise/edge cannot compile the schema of a trusted plugin. Leave it out, and check the value in your function.',
    )
  }
}
