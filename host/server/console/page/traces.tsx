import type { ComponentChildren as Children, VNode } from 'preact'
import { useState } from 'preact/hooks'
import { formatCount } from '../../../wire/units.ts'
import type { Span, TraceSummary } from '../traces.ts'
import { usePolled } from './api.ts'
import { Alert, Badge, Check, type Column, durationOf, Link, Loaded, oneLine, Table, timeOf } from './parts.tsx'

const MAX_ROWS = 1000

type Row = Span & { depth: number }

const labelOf = ({ kind, name, plugin }: Span): string =>
  oneLine(kind === 'call' ? name : `${plugin} ${kind === 'event' ? 'on ' : ''}${name}`)

const COSTS: Column<Span>[] = [
  ['Took', ({ ms }): Children => durationOf(ms), 'number'],
  ['Fuel', ({ fuel }): Children => formatCount(fuel), 'number'],
  ['Outcome', ({ fault }): Children => <Badge tone={fault ? 'bad' : 'good'}>{fault?.code ?? 'ok'}</Badge>],
]

export function Traces(): VNode {
  const [live, setLive] = useState(true)
  const [onlyFaults, setOnlyFaults] = useState(false)
  const traces = usePolled<TraceSummary[]>(`/console/api/traces${onlyFaults ? '?faults' : ''}`, live)
  const columns: Column<TraceSummary>[] = [
    ['Time', ({ at }): Children => timeOf(at)],
    [
      'Began with',
      (first): Children => (
        <Link to="traces" id={first.trace}>
          {labelOf(first)}
        </Link>
      ),
      'wide',
    ],
    ['Spans', ({ spans }): Children => formatCount(spans), 'number'],
    ...COSTS,
  ]
  return (
    <>
      <div class="heading">
        <h1>Traces</h1>
        <div class="tools">
          <Check label="With faults" on={onlyFaults} set={setOnlyFaults} />
          <Check label="Live" on={live} set={setLive} />
        </div>
      </div>
      <Loaded from={traces}>
        {(rows): Children => (
          <Table rows={rows} columns={columns} keyOf={({ trace }): string => trace} empty="There are none." />
        )}
      </Loaded>
    </>
  )
}

export function Trace({ id }: { id: string }): VNode {
  return (
    <>
      <h1>
        Trace <small>{id}</small>
      </h1>
      <Loaded from={usePolled<Span[]>(`/console/api/traces/${id}`, false)}>
        {(spans): Children => <Waterfall spans={spans} />}
      </Loaded>
    </>
  )
}

function Waterfall({ spans }: { spans: Span[] }): VNode {
  const rows = nested(spans).slice(0, MAX_ROWS)
  const start = spans[0]?.at
  const length = Math.max(0.001, ...spans.map(({ at, ms }) => at + ms - start))
  const share = (ms: number): string => `${(100 * ms) / length}%`
  const bar = ({ at, ms, fault, plugin }: Span): VNode => (
    <div
      class={`bar ${fault ? 'bad' : plugin ? 'main' : 'plain'}`}
      style={{ marginLeft: share(at - start), width: share(ms) }}
    />
  )
  const columns: Column<Row>[] = [
    ['Span', (row): Children => <span style={{ marginLeft: `${row.depth}rem` }}>{labelOf(row)}</span>],
    [`Over ${durationOf(length)}`, bar, 'wide'],
    ...COSTS,
  ]
  const faults = new Set(rows.flatMap(({ fault }) => fault?.message ?? []))
  return (
    <>
      <Table
        rows={rows}
        columns={columns}
        keyOf={({ id }): number => id}
        empty="No call of this trace is among the latest, which are all that is kept."
      />
      {rows.length < spans.length && <p class="faint">These are the first of {formatCount(spans.length)} spans.</p>}
      {Array.from(faults, (message) => (
        <Alert key={message} text={message} />
      ))}
    </>
  )
}

/** Each span under its parent. One whose parent has not ended, or is forgotten, stands at the top. */
function nested(spans: Span[]): Row[] {
  const ids = new Set<number | undefined>(spans.map(({ id }) => id))
  const children = Map.groupBy(spans, ({ parent }) => (ids.has(parent) ? parent : undefined))
  const under = (parent: number | undefined, depth: number): Row[] =>
    (children.get(parent) ?? []).flatMap((span) => [{ ...span, depth }, ...under(span.id, depth + 1)])
  return under(undefined, 0)
}
