import type { Context } from 'hono'
import type { PluginHandle } from '../kernel/handle.ts'
import type { Host } from '../kernel/host.ts'
import type { Capability, Manifest } from '../kernel/manifest.ts'
import type { PluginStats } from '../kernel/plugins/stats.ts'
import { Fault, type FaultData } from '../wire/fault.ts'
import { json } from './api/answers.ts'
import type { Body } from './api/intake.ts'
import type { Route } from './api/router.ts'

/** A plugin as its operator sees it. Secrets and variables are no part of that. */
export interface PluginView extends PluginStats {
  manifest: Manifest
  /** What it offers now. A trusted plugin's manifest has none of that. */
  offers: Capability[]
  sandboxed: boolean
  declared: readonly string[]
  granted: readonly string[]
  /** What it declares, and has been granted no part of. */
  missing: string[]
  dependents: string[]
  limits: Record<string, number | null>
  config: unknown
  failure?: FaultData
}

export function viewOf(host: Host, name: string): PluginView {
  const plugin = host.kernel.plugins.require(name)
  const { manifest, trusted, grants, limits, config, offers } = plugin.release
  return {
    ...host.plugin(name).stats(),
    manifest,
    offers: Array.from(offers.values(), ({ capability }) => capability),
    sandboxed: !trusted,
    declared: trusted ? [] : grants.declared,
    granted: grants.granted,
    missing: trusted ? [] : grants.missing,
    dependents: host.kernel.plugins.dependentsOf(plugin).map((dependent) => dependent.name),
    limits: Object.fromEntries(Object.entries(limits).map(([key, limit]) => [key, limit === Infinity ? null : limit])),
    // With no schema, a trusted plugin's configuration is the embedder's own object, which may be anything.
    config: trusted && !manifest.config ? null : config.value,
    failure: plugin.failure?.toJSON(),
  }
}

/** Seeing and steering the plugins. A change lasts until the process ends: no file is written. */
export function adminRoutes(host: Host): Route[] {
  const pluginOf = (c: Context): PluginHandle => host.plugin(c.req.param('name') as string)
  const admin = (method: Route['method'], path: string, summary: string, run: Action<Context>): Route => ({
    method,
    path: `/plugins${path}`,
    right: 'admin',
    summary,
    handle: async (c, body) => json(await run(c, body)),
  })
  const change = (method: Route['method'], path: string, summary: string, run: Action<PluginHandle>): Route =>
    admin(method, `/:name/${path}`, summary, async (c, body) => {
      const plugin = pluginOf(c)
      await run(plugin, body)
      return viewOf(host, plugin.name)
    })

  return [
    admin('GET', '', 'List the plugins', () => host.plugins().map(({ name }) => viewOf(host, name))),
    admin('GET', '/:name', 'Describe a plugin', (c) => viewOf(host, pluginOf(c).name)),
    admin('DELETE', '/:name', 'Unload a plugin. Its data goes only with ?purge=true', (c) => {
      const purge = c.req.query('purge') ?? 'false'
      // Whoever means to erase a customer's data must not be told that all went well while it stays.
      if (purge !== 'true' && purge !== 'false') throw new Fault('invalid-input', 'purge must be true or false.')
      return pluginOf(c).unload({ purge: purge === 'true' })
    }),
    admin('GET', '/:name/config', 'Read its configuration', (c) => viewOf(host, pluginOf(c).name).config),
    change('PUT', 'config', 'Replace its configuration', async (plugin, body) => {
      const config = await body.value()
      if (config === undefined) throw new Fault('invalid-input', 'Send the whole configuration as the body.')
      await plugin.configure(config)
    }),
    change('POST', 'start', 'Start it', (plugin) => plugin.start()),
    change('POST', 'stop', 'Stop it, with its dependents', (plugin) => plugin.stop()),
    change('POST', 'restart', 'Start it afresh', (plugin) => plugin.restart()),
    change('POST', 'health', 'Run its health check now', (plugin) => plugin.health()),
    change('POST', 'reload', 'Swap it for what is now on disk, with the grants that it has', (plugin) => {
      const { path } = host.kernel.plugins.require(plugin.name).release.package
      return path ? plugin.swap(path) : plugin.restart()
    }),
  ]
}

type Action<On> = (on: On, body: Body) => unknown
