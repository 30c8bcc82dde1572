import type { ComponentChildren as Children, VNode } from 'preact'
import { formatCount, formatSize } from '../../../wire/units.ts'
import type { PluginView } from '../../admin.ts'
import type { Sample } from '../activity.ts'
import { usePolled } from './api.ts'
import { Chart } from './chart.tsx'
import { COUNTERS, State } from './counters.tsx'
import { type Column, durationOf, Link, Loaded, oneLine, Table } from './parts.tsx'

type Node = Record<string, string | number>

const perSecond = (count: number, { from, to }: Sample): number => (1000 * count) / Math.max(1, to - from)

const COLUMNS: Column<PluginView>[] = [
  ['Plugin', ({ name }): Children => <Link to="plugins" id={name} />],
  ['State', (plugin): Children => <State of={plugin} />],
  ['Description', ({ manifest }): Children => <span class="faint">{oneLine(manifest.description)}</span>, 'wide'],
  ...COUNTERS,
  ['Memory', ({ memory }): Children => formatSize(memory), 'number'],
]

export function Overview(): VNode {
  const plugins = usePolled<PluginView[]>('/plugins')
  const { samples = [], nodes } = usePolled<{ samples: Sample[]; nodes?: Node[] }>('/console/api/overview').value ?? {}
  return (
    <>
      <h1>Plugins</h1>
      <div class="columns">
        <Chart
          title="Calls"
          samples={samples}
          format={(rate): string => `${rate < 10 ? Number(rate.toFixed(1)) : formatCount(rate)}/s`}
          series={[
            { name: 'all', tone: 'main', read: (sample) => perSecond(sample.calls, sample) },
            { name: 'faults', tone: 'bad', read: (sample) => perSecond(sample.faults, sample) },
          ]}
        />
        <Chart
          title="Latency"
          samples={samples}
          format={durationOf}
          series={[
            { name: 'mean', tone: 'main', read: ({ totalMs, calls }) => totalMs / (calls || 1) },
            { name: 'worst', tone: 'plain', read: ({ maxMs }) => maxMs },
          ]}
        />
        <Chart
          title="Memory"
          samples={samples}
          format={formatSize}
          series={[{ name: 'in use', tone: 'main', read: ({ memory }) => memory }]}
        />
      </div>
      <Loaded from={plugins}>
        {(rows): Children => (
          <Table
            rows={rows}
            columns={COLUMNS}
            keyOf={({ name }): string => name}
            empty="No plugin is loaded. Name some to mortise serve, or in mortise.yaml."
          />
        )}
      </Loaded>
      {nodes && <Nodes rows={nodes} />}
    </>
  )
}

function Nodes({ rows }: { rows: Node[] }): VNode {
  const columns = Object.keys(rows[0] ?? {}).map((key): Column<Node> => [key, (row): Children => oneLine(row[key])])
  return (
    <>
      <h2>Nodes</h2>
      <Table rows={rows} columns={columns} keyOf={(row): unknown => Object.values(row)[0]} empty="There are none." />
    </>
  )
}
