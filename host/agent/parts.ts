import type { NodeHost } from '../create-host.ts'
import type { LoadOptions } from '../kernel/driver.ts'
import type { PluginHandle } from '../kernel/handle.ts'
import type { TrustedPlugin } from '../kernel/trusted/types.ts'
import { type AgentSettings, BUNDLED_TOOLS } from '../project/agent.ts'
import { Fault } from '../wire/fault.ts'
import { addBundled, LOOP, LOOP_OPTIONS } from './bundled.ts'
import { harnessPlugin } from './harness.ts'
import { type ChatOptions, OPENAI, openaiPlugin } from './openai/index.ts'
import { findBubblewrap } from './tools/bubblewrap.ts'
import { MAX_AT_ONCE } from './tools/run.ts'
import { SHELL, shellPlugin } from './tools/shell.ts'

export interface PartOptions extends AgentSettings {
  chat?: ChatOptions
  /** For the bundled plugins. */
  load?: Pick<LoadOptions, 'limits' | 'placement'>
}

/** The default ends a search after some thousands of files. This lasts about as long as a call may. */
const FILES_FUEL = 2e11

/** Who provides what for one agent. A bundled plugin is added only where the host has none of that name. */
export class Parts {
  readonly loop: string
  readonly model: string
  /** The patterns of the tools that need no listing. */
  readonly tools = ['session.result']
  readonly #host: NodeHost
  readonly #options: PartOptions
  readonly #added: PluginHandle[] = []

  constructor(host: NodeHost, options: PartOptions) {
    this.#host = host
    this.#options = options
    this.loop = options.loop ?? LOOP
    this.model = options.model ?? OPENAI
  }

  async add(workspace: string): Promise<void> {
    const host = this.#host
    const { chat = {}, session, policy, memory, bundled = BUNDLED_TOOLS } = this.#options
    if (this.model === OPENAI) await this.#trusted(OPENAI, () => openaiPlugin(chat))
    this.#added.push(await host.use(harnessPlugin(host, session)))
    if (this.loop === LOOP) await this.#sandboxed(LOOP, LOOP_OPTIONS)

    for (const name of bundled) {
      if (name === 'memory' && memory && memory !== name) continue
      await this.#addTool(name, workspace)
      this.tools.push(`${name}/*`)
    }
    if (memory) this.tools.push(`${memory}/memory.*`)

    this.#require('loop', this.loop, 'agent.step')
    this.#require('model', this.model, 'model.chat')
    this.#require('policy', policy, 'policy.check')
    this.#require('memory', memory, 'memory.')
    this.#require('session', session, 'session.')
  }

  async remove(): Promise<void> {
    for (const plugin of this.#added.splice(0).reverse()) await plugin.unload()
  }

  async #addTool(name: (typeof BUNDLED_TOOLS)[number], workspace: string): Promise<void> {
    const limits = { concurrency: MAX_AT_ONCE }
    const { grant = [] } = this.#options
    switch (name) {
      case 'files':
        return this.#sandboxed(name, {
          limits: { ...limits, fuel: FILES_FUEL },
          mounts: { workspace },
          grant: ['fs:read:workspace', 'fs:write:workspace'],
        })
      case 'run_js':
        return this.#sandboxed(name, { limits })
      case 'web':
        return grant.length ? this.#sandboxed(name, { limits, grant }, grant) : undefined
      case 'memory':
        await this.#sandboxed('notes', {})
        return this.#sandboxed(name, { grant: ['use:notes.*'] })
      case SHELL: {
        const bubblewrap = findBubblewrap(workspace)
        return bubblewrap ? this.#trusted(name, () => shellPlugin(this.#host, bubblewrap, workspace)) : undefined
      }
    }
  }

  async #trusted(name: string, define: () => TrustedPlugin): Promise<void> {
    if (!this.#host.kernel.plugins.get(name)) this.#added.push(await this.#host.use(define()))
  }

  async #sandboxed(name: string, options: LoadOptions, declares?: string[]): Promise<void> {
    if (this.#host.kernel.plugins.get(name)) return
    const { placement, limits } = this.#options.load ?? {}
    // The loop waits, and so does a tool whose work is asked about.
    const common = { placement: placement === 'sync' ? undefined : placement, limits: { ...options.limits, ...limits } }
    this.#added.push(await addBundled(this.#host, name, { ...options, ...common }, declares))
  }

  #require(role: string, name: string | undefined, id: string): void {
    if (name === undefined) return
    const plugin = this.#host.kernel.plugins.get(name)
    if (plugin?.failure) throw plugin.unavailable()
    if ([...(plugin?.release.offers.keys() ?? [])].some((offered) => offered.startsWith(id))) return
    const hint = role === 'model' ? ' A model of an API is named under agent.chat.model, or with --model.' : ''
    const problem = plugin ? `does not provide ${id.replace(/\.$/, '.*')}` : 'is not one of the plugins'
    throw new Fault('not-found', `agent.${role} names ${name}, which ${problem}.${hint}`)
  }
}
