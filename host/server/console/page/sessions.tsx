import type { ComponentChildren as Children, VNode } from 'preact'
import type { SessionEntry } from '../../../agent/sessions/entries.ts'
import type { SessionSummary } from '../../../agent/sessions/sessions.ts'
import { formatCount } from '../../../wire/units.ts'
import type { Entry } from '../records.ts'
import { usePolled } from './api.ts'
import { Paged } from './paged.tsx'
import { Badge, type Column, dateOf, Folded, Link, Loaded, oneLine, Table, Value } from './parts.tsx'

const COLUMNS: Column<SessionSummary>[] = [
  ['Session', ({ id }): Children => <Link to="sessions" id={id} />],
  [
    'State',
    ({ state }): Children => (
      <Badge tone={state === 'done' || state === 'running' ? 'good' : 'warn'}>{oneLine(state)}</Badge>
    ),
  ],
  ['Task', ({ task }): Children => oneLine(task), 'wide'],
  ['Steps', ({ steps }): Children => steps, 'number'],
  ['Tokens', ({ usage }): Children => formatCount(usage.input + usage.output), 'number'],
  ['Last written', ({ updated }): Children => dateOf(updated)],
]

/** These only mark where things begin and end, which the layout shows. */
const MARKS = new Set(['step', 'start', 'stepped'])

export function Sessions(): VNode {
  return (
    <>
      <h1>Sessions</h1>
      <Loaded from={usePolled<SessionSummary[]>('/console/api/sessions', false)}>
        {(rows): Children => (
          <Table
            rows={rows}
            columns={COLUMNS}
            keyOf={({ id }): string => id}
            empty="There are none. mortise agent begins one."
          />
        )}
      </Loaded>
    </>
  )
}

export function Session({ id }: { id: string }): VNode {
  const stepOf = ([step, entries]: [unknown, Entry[]]): VNode => (
    <section key={step}>
      <h2>Step {oneLine(step)}</h2>
      <dl class="card step">
        {entries.flatMap((entry) =>
          MARKS.has(entry.type) ? [] : <Said key={entry.seq} entry={entry as object as SessionEntry} />,
        )}
      </dl>
    </section>
  )
  return (
    <Paged title="Session" id={id}>
      {(entries): Children =>
        Array.from(
          Map.groupBy(entries, ({ step }) => step),
          stepOf,
        )
      }
    </Paged>
  )
}

function Said({ entry }: { entry: SessionEntry }): VNode {
  const failed = entry.type === 'failure' || ('ok' in entry && !entry.ok) || ('allowed' in entry && !entry.allowed)
  return (
    <>
      <dt>
        <Badge tone={failed ? 'bad' : entry.type === 'user' ? 'good' : 'plain'}>{entry.type}</Badge>
      </dt>
      <dd>
        {(entry.type === 'user' || entry.type === 'reply') && entry.text && <Value of={entry.text} />}
        {entry.type !== 'user' && (
          <Folded line={oneLine(gistOf(entry))} value={entry.type === 'result' ? entry.text : entry} />
        )}
      </dd>
    </>
  )
}

/** A long entry comes abridged, so it may lack any of its later fields. */
function gistOf(entry: SessionEntry): unknown {
  switch (entry.type) {
    case 'setup':
      return 'The prompt, the tools and the settings'
    case 'reply':
      return entry.calls?.map((call) => `${call.name} ${call.arguments}`).join('  ') || 'No tool is called'
    case 'decision':
      return `${entry.plugin} ${entry.kind} ${entry.target}: ${entry.allowed ? 'allowed' : 'refused'} by the ${entry.by}`
    case 'change':
      return entry.path
    case 'failure':
      return entry.fault?.message
    case 'end':
      return entry.message ?? entry.reason
    default:
      return 'text' in entry ? entry.text : entry
  }
}
