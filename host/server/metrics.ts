import { type CounterStats, LATENCY_BUCKETS_MS } from '../kernel/plugins/counter.ts'
import type { PluginStats } from '../kernel/plugins/stats.ts'

type Family<Of> = [name: string, type: string, help: string, read: (of: Of) => number | boolean]

function family<Of>(name: string, help: string, read: Family<Of>[3]): Family<Of> {
  return [name, name.endsWith('_total') ? 'counter' : 'gauge', help, read]
}

const OF_PLUGIN: Family<PluginStats>[] = [
  family('plugin_up', 'Whether it takes calls.', ({ state }) => /^(registered|start)/.test(state)),
  family('plugin_healthy', 'Whether it is healthy.', ({ healthy }) => healthy),
  family('plugin_instances', 'Its live instances.', ({ instances }) => instances),
  family('plugin_memory_bytes', 'The memory of its instances.', ({ memory }) => memory),
  family('plugin_fuel_total', 'Fuel for its calls, events and lifecycle.', ({ fuel }) => fuel),
  family('plugin_crashes_total', 'Instances that it lost.', ({ crashes }) => crashes),
  family('calls_running', 'Calls that it is running.', ({ queue }) => queue.running),
  family('calls_waiting', 'Calls in its queue.', ({ queue }) => queue.depth),
  family('queue_lag_seconds', 'How long the first in its queue has waited.', ({ queue }) => queue.lagMs / 1000),
  family('events_waiting', 'Events in its queue.', ({ events }) => events.depth),
  family('events_delivered_total', 'Events that it was given.', ({ events }) => events.delivered),
  family('events_dropped_total', 'Events that it missed.', ({ events }) => events.dropped),
]

const OF_CAPABILITY: Family<CounterStats>[] = [
  family('calls_total', 'Calls that have ended.', ({ calls }) => calls),
  family('call_fuel_total', 'Fuel for calls, without that of their callees.', ({ fuel }) => fuel),
]

const head = (name: string, type: string, help: string): string =>
  `# HELP mortise_${name} ${help}\n# TYPE mortise_${name} ${type}`
const labelsOf = (labels: Record<string, string>): string =>
  Object.entries(labels)
    .map(([name, value]) => `${name}="${value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`)
    .join()

/** The counters in Prometheus's text format. Labels are only what manifests declare, so no caller can add a series. */
export function metricsOf(plugins: PluginStats[]): string {
  const lines: string[] = []
  const sample = (name: string, labels: Record<string, string>, value: number | boolean): unknown =>
    lines.push(`mortise_${name}{${labelsOf(labels)}} ${Number(value)}`)
  const capabilities = plugins.flatMap(({ name: plugin, capabilities }) =>
    Object.entries(capabilities).map(([capability, stats]) => ({ labels: { plugin, capability }, stats })),
  )

  for (const [name, type, help, read] of OF_PLUGIN) {
    lines.push(head(name, type, help))
    for (const stats of plugins) sample(name, { plugin: stats.name }, read(stats))
  }
  for (const [name, type, help, read] of OF_CAPABILITY) {
    lines.push(head(name, type, help))
    for (const { labels, stats } of capabilities) sample(name, labels, read(stats))
  }
  lines.push(head('faults_total', 'counter', 'Calls that ended in a fault.'))
  for (const { labels, stats } of capabilities) {
    for (const [code, count] of Object.entries(stats.faultsByCode)) sample('faults_total', { ...labels, code }, count)
  }
  lines.push(head('call_seconds', 'histogram', 'The time that calls ran, without their wait.'))
  for (const { labels, stats } of capabilities) {
    let below = 0
    for (const [bucket, count] of stats.latency.buckets.entries()) {
      below += count
      const ms = LATENCY_BUCKETS_MS[bucket]
      sample('call_seconds_bucket', { ...labels, le: ms ? String(ms / 1000) : '+Inf' }, below)
    }
    sample('call_seconds_sum', labels, stats.latency.totalMs / 1000)
    sample('call_seconds_count', labels, stats.latency.count)
  }
  return `${lines.join('\n')}\n`
}
