import type { Driver, Placement } from '../kernel/driver.ts'
import type { Release } from '../kernel/plugins/release.ts'
import { Fault } from '../wire/fault.ts'
import type { Guest } from './boundary.ts'
import type { Blueprint, Code, Linker } from './code.ts'
import { SandboxInstance } from './instance.ts'
import type { ExtismSettings } from './kinds/pdk/abi.ts'
import { Machine, type MachineSettings } from './machine.ts'

export interface SandboxDriver extends Driver {
  readonly placement: Placement
  readonly kind: Blueprint['kind']
  prefersJson: boolean
}

/** Makes a guest on another thread. */
export type Threads = (code: Code, settings: MachineSettings) => Promise<Guest>

/** Stands between a guest and its world, to see all that passes. */
export type Tap = (guest: Guest, release: Release, code: Code, settings: MachineSettings) => Guest

export const HAS_JSPI: boolean = 'Suspending' in WebAssembly

/** Places compiled plugins where they are to run. */
export class Sandbox {
  tap: Tap | undefined
  readonly #threads: Threads | undefined

  constructor(threads?: Threads) {
    this.#threads = threads
  }

  driver(code: Code, link: Linker, release: Release, extism?: ExtismSettings): Driver {
    const { kind } = code.blueprint
    const placement = this.#placementFor(release)
    const settings: MachineSettings = { placement, perCall: release.manifest.instances === 'per-call' }
    if (kind === 'extism') settings.extism = { kv: release.allows('kv'), ...extism }
    const instance = (guest: Guest): SandboxInstance =>
      new SandboxInstance(this.tap?.(guest, release, code, settings) ?? guest, driver, release)
    const threads = placement === 'worker' ? this.#threads : undefined
    const driver: SandboxDriver = {
      placement,
      kind,
      prefersJson: false,
      instantiate: () => threads?.(code, settings).then(instance) ?? instance(new Machine(code, link, settings)),
    }
    return driver
  }

  #placementFor({ options, name }: Release): Placement {
    const available = { inline: HAS_JSPI, worker: !!this.#threads, sync: true }
    const choices = (Object.keys(available) as Placement[]).filter((placement) => available[placement])
    const { placement = choices[0] } = options
    if (available[placement]) return placement
    const lack = placement === 'inline' ? 'JSPI, which came with Node 26' : 'threads'
    throw new Fault(
      'unavailable',
      `${name} cannot run in the ${placement} placement: this runtime has no ${lack}. Choose ${choices.join(' or ')}.`,
    )
  }
}
