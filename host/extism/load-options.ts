// The options of Extism, as grants and limits. Whoever calls createPlugin is the operator, so what they allow is granted.
import { resolve } from 'node:path'
import type { LoadOptions } from '../kernel/driver.ts'
import type { LimitsInput } from '../kernel/limits.ts'
import { mountWords } from '../platform/extism-manifest.ts'
import { mountAt } from '../sandbox/kinds/pdk/abi.ts'
import { Fault } from '../wire/fault.ts'
import type { ExtismPluginOptions } from './options.ts'

/** Whoever sets a timeout means the plugin to have that long, so fuel does not end it sooner. */
export function limitsOf({ timeoutMs, memory, limits }: ExtismPluginOptions): LimitsInput {
  return {
    ...(timeoutMs ? { timeout: timeoutMs, fuel: 'none' } : {}),
    // Only the embedder calls, and Extism turns none of its calls away.
    queue: 'none',
    httpBody: memory?.maxHttpResponseBytes || undefined,
    ...limits,
  }
}

export function loadOptionsOf(options: ExtismPluginOptions): LoadOptions & { grant: string[] } {
  const { allowedHosts = [], allowedPaths = {}, config, runInWorker, placement } = options
  if (allowedHosts.includes('*')) {
    throw new Fault('invalid-input', 'allowedHosts cannot be *. Name each host, or a domain as in *.example.com.')
  }
  if (options.fetch && allowedHosts.length > 0) {
    const reason = "A plugin's requests do not go through the fetch option, so it cannot guard them."
    throw new Fault('invalid-input', `${reason} Leave it out, or leave out allowedHosts.`)
  }
  const paths = Object.entries(allowedPaths)
  return {
    grant: [
      ...allowedHosts.map((host) => `net:${host}`),
      ...paths.flatMap(([guest, folder]) => mountWords(guest, folder.startsWith('ro:'))),
    ],
    mounts: Object.fromEntries(paths.map(([guest, folder]) => [mountAt(guest), resolve(folder.replace(/^ro:/, ''))])),
    placement: placement ?? (runInWorker ? 'worker' : undefined),
    config,
  }
}
