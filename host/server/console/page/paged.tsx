import type { ComponentChildren as Children, VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Entry, Page } from '../records.ts'
import { usePolled } from './api.ts'
import { Alert, Loaded } from './parts.tsx'

/** The entries of a journal or a session, with the means to move through them. */
export function Paged({
  title,
  id,
  children,
}: {
  title: string
  id: string
  children(entries: Entry[]): Children
}): VNode {
  const [from, setFrom] = useState(1)
  const page = usePolled<Page>(`/console/api/${title.toLowerCase()}s/${id}?from=${from}`, false)
  const { previous, next } = page.value ?? {}
  const turn = (label: string, to: number | undefined): VNode => (
    <button type="button" aria-disabled={!to} onClick={(): void => setFrom(to ?? from)}>
      {label}
    </button>
  )
  const jump = ({ valueAsNumber }: HTMLInputElement): void => setFrom(Math.max(1, Math.floor(valueAsNumber) || 1))
  return (
    <>
      <div class="heading">
        <h1>
          {title} <small>{id}</small>
        </h1>
        <div class="tools">
          {turn('Earlier', previous)}
          <input
            type="number"
            min={1}
            aria-label="From entry"
            value={from}
            onChange={(event): void => jump(event.currentTarget)}
          />
          {turn('Later', next)}
          <button type="button" onClick={page.refresh}>
            Refresh
          </button>
        </div>
      </div>
      <Loaded from={page}>
        {({ entries, damage }): Children => (
          <>
            {children(entries)}
            <Alert text={damage} />
          </>
        )}
      </Loaded>
    </>
  )
}
