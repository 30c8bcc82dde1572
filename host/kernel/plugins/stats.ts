import type { Placement } from '../driver.ts'
import { Counter, type CounterStats } from './counter.ts'
import type { Plugin, PluginState } from './plugin.ts'

/** A plugin's counters. Those at the top sum its calls and events, and `fuel` includes its lifecycle. */
export interface PluginStats extends CounterStats {
  name: string
  version: string
  /** It is on `standby` while another node of a cluster runs it. */
  state: PluginState | 'standby'
  /** Null until it has been loaded. */
  placement: Placement | 'trusted' | null
  healthy: boolean
  coolingDown: boolean
  crashes: number
  instances: number
  memory: number
  configVersion: number
  queue: { running: number; depth: number; lagMs: number }
  events: { delivered: number; depth: number; dropped: number }
  capabilities: Record<string, CounterStats>
}

export function statsOf(plugin: Plugin): PluginStats {
  const { name, state, release, supervisor, queue, counters, allListeners: listeners } = plugin
  const sum = (field: 'depth' | 'dropped'): number => listeners.reduce((total, listener) => total + listener[field], 0)
  const work = [...counters].filter(([key]) => key !== ':lifecycle')
  return {
    name,
    version: release.manifest.version,
    state: plugin.elsewhere && plugin.accepting ? 'standby' : state,
    placement: release.driver?.placement ?? null,
    healthy: plugin.healthy && state !== 'failed' && !supervisor.coolingDown,
    coolingDown: supervisor.coolingDown,
    crashes: supervisor.crashes,
    instances: release.instances.count,
    memory: release.instances.memory,
    configVersion: release.config.version,
    ...Counter.total(work.map(([, counter]) => counter)),
    fuel: Counter.total(counters.values()).fuel,
    queue: { running: queue.running.length, depth: queue.depth, lagMs: queue.lagMs },
    events: { delivered: counters.get(':event')?.calls ?? 0, depth: sum('depth'), dropped: sum('dropped') },
    capabilities: Object.fromEntries(
      work.filter(([key]) => key !== ':event').map(([id, counter]) => [id, Counter.total([counter])]),
    ),
  }
}
