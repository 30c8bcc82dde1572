import type { ComponentChildren as Children, VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { SeenEvent } from '../activity.ts'
import { usePolled } from './api.ts'
import { Badge, Check, type Column, Folded, Link, Loaded, oneLine, Table, timeOf } from './parts.tsx'

/** The host's own events say in their payload which plugin they are about. */
const factsOf = ({ source, payload }: SeenEvent): Record<string, unknown> => (source === 'host' ? Object(payload) : {})

const TIME: Column<SeenEvent> = [
  'Time',
  ({ at, traceId }): Children => (
    <Link to="traces" id={traceId}>
      {timeOf(at)}
    </Link>
  ),
]
const PAYLOAD: Column<SeenEvent> = [
  'Details',
  (event): Children => <Folded line={oneLine(factsOf(event).message ?? event.payload)} value={event.payload} />,
  'wide',
]

export function Events(): VNode {
  const topic = ({ topic }: SeenEvent): VNode => (
    <Badge tone={/^plugin\.(denied|crashed|failed|unhealthy)$/.test(topic) ? 'bad' : 'plain'}>{topic}</Badge>
  )
  return (
    <Feed title="Events" columns={[TIME, ['Topic', topic], ['Source', ({ source }): Children => source], PAYLOAD]} />
  )
}

export function Denials(): VNode {
  const plugin = (event: SeenEvent): VNode => <Link to="plugins" id={oneLine(factsOf(event).plugin)} />
  const need = (event: SeenEvent): VNode => <Badge tone="bad">{oneLine(factsOf(event).need)}</Badge>
  return <Feed title="Denials" columns={[TIME, ['Plugin', plugin], ['Needs', need], PAYLOAD]} />
}

function Feed({ title, columns }: { title: string; columns: Column<SeenEvent>[] }): VNode {
  const [live, setLive] = useState(true)
  const [filter, setFilter] = useState('')
  const events = usePolled<SeenEvent[]>(`/console/api/${title.toLowerCase()}`, live)
  const isShown = ({ topic, source, payload }: SeenEvent): boolean =>
    `${topic} ${source} ${JSON.stringify(payload)}`.toLowerCase().includes(filter.toLowerCase())
  return (
    <>
      <div class="heading">
        <h1>{title}</h1>
        <div class="tools">
          <input
            type="search"
            aria-label="Filter"
            placeholder="Filter"
            onInput={(event): void => setFilter(event.currentTarget.value)}
          />
          <Check label="Live" on={live} set={setLive} />
        </div>
      </div>
      <Loaded from={events}>
        {(all): Children => (
          <Table rows={all.filter(isShown)} columns={columns} keyOf={({ id }): string => id} empty="There are none." />
        )}
      </Loaded>
    </>
  )
}
