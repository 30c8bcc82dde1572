import type { ComponentChildren as Children, VNode } from 'preact'
import type { CounterStats } from '../../../kernel/plugins/counter.ts'
import { formatCount } from '../../../wire/units.ts'
import type { PluginView } from '../../admin.ts'
import { Badge, type Column, durationOf } from './parts.tsx'

/** The columns that plugins and capabilities share. */
export const COUNTERS: Column<CounterStats>[] = [
  ['Calls', ({ calls }): Children => formatCount(calls), 'number'],
  ['Faults', ({ faults }): Children => <span class={faults ? 'bad' : undefined}>{formatCount(faults)}</span>, 'number'],
  ['Mean', ({ latency: { totalMs, count } }): Children => (count ? durationOf(totalMs / count) : '–'), 'number'],
  ['Fuel', ({ fuel }): Children => formatCount(fuel), 'number'],
]

/** A plugin's state, and whatever else its operator should know at a glance. */
export function State({ of: { state, healthy, coolingDown, sandboxed, missing } }: { of: PluginView }): VNode {
  return (
    <span class="badges">
      <Badge tone={state === 'failed' ? 'bad' : state === 'started' ? 'good' : 'plain'}>{state}</Badge>
      {!healthy && state !== 'failed' && <Badge tone="bad">{coolingDown ? 'cooling down' : 'unhealthy'}</Badge>}
      {!sandboxed && <Badge tone="warn">not sandboxed</Badge>}
      {missing.length > 0 && <Badge tone="warn">{missing.length} not granted</Badge>}
    </span>
  )
}
