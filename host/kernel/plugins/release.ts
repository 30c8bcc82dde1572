import { decode, encode } from '../../wire/codec.ts'
import { Fault } from '../../wire/fault.ts'
import { phrase } from '../../wire/problem.ts'
import type { Call } from '../calls/call.ts'
import type { Checks, Offer } from '../calls/registry.ts'
import { type Driver, LOAD_OPTIONS, type LoadOptions, type Package, PLACEMENTS } from '../driver.ts'
import { Grants } from '../grants.ts'
import { type Limits, parseLimits, resolveLimits } from '../limits.ts'
import type { Capability, Manifest } from '../manifest.ts'
import { checkOptions } from '../options.ts'
import { type Disposer, Scope } from '../scope.ts'
import { Instances } from './instances.ts'
import type { Plugin } from './plugin.ts'

export interface Config {
  version: number
  value: unknown
}

const copyOf = (value: unknown): unknown => decode(encode(value, 'input'), 'input')

/** One version of a plugin, with what its operator allows it. A plugin has two for the length of a swap. */
export class Release {
  readonly plugin: Plugin
  readonly name: string
  readonly package: Package
  readonly manifest: Manifest
  readonly options: LoadOptions
  readonly trusted: boolean
  readonly grants: Grants
  readonly limits: Limits
  readonly offers = new Map<string, Offer>()
  /** Ends when the plugin stops or is swapped. */
  readonly scope = new Scope()
  /** Its offers, and a trusted plugin's hooks. They outlast a restart and a failure, until `withdraw`. */
  readonly claims = new Scope()
  readonly instances: Instances
  config: Config
  driver: Driver | undefined

  constructor(plugin: Plugin, source: Package, options: LoadOptions, configVersion: number) {
    const { manifest, trusted = false } = source
    checkOptions(options, LOAD_OPTIONS)
    if (options.placement !== undefined && !PLACEMENTS.includes(options.placement)) {
      throw new Fault('invalid-input', `${options.placement} is not a placement. Choose ${PLACEMENTS.join(', ')}.`)
    }
    this.plugin = plugin
    this.name = plugin.name
    this.package = source
    this.manifest = manifest
    this.trusted = trusted
    this.grants = new Grants(this.name, manifest, options.grant)
    this.options = { ...options, grant: this.grants.granted }
    const own = trusted ? { concurrency: Infinity, ...manifest.limits } : {}
    this.limits = resolveLimits(plugin.kernel.limits, manifest.limits, { ...own, ...parseLimits(options.limits) })
    this.config = { version: configVersion, value: this.checkConfig(options.config) }
    this.keepConfig(options.config)
    this.instances = new Instances(this)
  }

  /** The next version starts from it, so it must not change with the operator's object, which tenants may share. */
  keepConfig(given: unknown): void {
    this.options.config = this.trusted || given === undefined ? given : copyOf(given)
  }

  /** How many calls it takes at once. */
  get capacity(): number {
    return this.manifest.instances === 'single' && !this.trusted ? 1 : this.limits.concurrency
  }

  allows(need: string): boolean {
    return this.trusted || this.grants.allows(need)
  }

  /** Throws `denied` unless the need is allowed, and tells the auditors. */
  require(need: string, call: Call): void {
    if (this.allows(need)) return
    const fault = this.grants.denial(need)
    const { message } = fault
    const facts = { plugin: this.name, need: need.slice(0, 512), capability: call.capability.slice(0, 512), message }
    this.plugin.kernel.bus.announce('plugin.denied', facts, call)
    throw fault
  }

  /** A copy of the configuration with its defaults, if it passes the manifest's schema. */
  checkConfig(given: unknown = {}): unknown {
    const value = this.trusted && !this.package.config ? given : copyOf(given)
    const problems = this.package.config?.(value)
    if (!problems) return value
    const lines = problems.map((problem) => `\n  ${phrase(problem)}`).join('')
    throw new Fault('invalid-input', `The configuration of ${this.name} does not match its schema:${lines}`, {
      details: { problems },
    })
  }

  /** Registers what a sandboxed plugin's manifest offers. That stays while it is stopped, until `withdraw`. */
  publish(): void {
    if (this.trusted) return
    try {
      for (const capability of this.manifest.capabilities) {
        this.claims.defer(this.offer(capability, this.package.checks[capability.id]))
      }
    } catch (error) {
      this.withdraw()
      throw error
    }
  }

  withdraw(): void {
    this.claims.dispose()
  }

  /** It takes the place of an earlier offer with the same id. */
  offer(capability: Capability, { input, output }: Checks = {}): Disposer {
    const { plugin } = this
    const { id } = capability
    const unclaim = this.allows(`provide:${id}`) ? plugin.kernel.registry.claim(id, plugin) : undefined
    const counter = plugin.counterOf(id)
    const offer = { capability, input, output, plugin, counter, run: plugin.submit, withdrawn: false }
    this.offers.set(id, offer)
    return (): void => {
      offer.withdrawn = true
      if (this.offers.get(id) === offer) this.offers.delete(id)
      unclaim?.()
    }
  }
}
