import type { ComponentChildren as Children, VNode } from 'preact'
import { formatCount, formatSize } from '../../../wire/units.ts'
import type { Entry, JournalFile } from '../records.ts'
import { usePolled } from './api.ts'
import { Paged } from './paged.tsx'
import { Badge, type Column, dateOf, durationOf, Folded, Link, Loaded, oneLine, Table } from './parts.tsx'

const FILES: Column<JournalFile>[] = [
  ['Journal', ({ name }): Children => <Link to="journals" id={name} />, 'wide'],
  ['Size', ({ size }): Children => formatSize(size), 'number'],
  ['Last written', ({ updated }): Children => dateOf(updated)],
]

/** The fields that say most about an entry, of whatever type. */
const GIST = [
  'plugin',
  'capability',
  'op',
  'name',
  'topic',
  'section',
  'end',
  'input',
  'value',
  'payload',
  'fault',
  'crash',
]

const gistOf = (entry: Entry): string =>
  GIST.flatMap((key) => (entry[key] == null ? [] : oneLine(entry[key]))).join('  ')

const ENTRIES: Column<Entry>[] = [
  ['Entry', ({ seq }): Children => seq, 'number'],
  ['Type', ({ type, fault, crash }): Children => <Badge tone={fault || crash ? 'bad' : 'plain'}>{type}</Badge>],
  ['Call', ({ id }): Children => oneLine(id), 'number'],
  ['What', (entry): Children => <Folded line={gistOf(entry) || oneLine(entry)} value={entry} />, 'wide'],
  ['Took', ({ ms }): Children => typeof ms === 'number' && durationOf(ms), 'number'],
  ['Fuel', ({ fuel }): Children => typeof fuel === 'number' && formatCount(fuel), 'number'],
]

export function Journals(): VNode {
  return (
    <>
      <h1>Journals</h1>
      <Loaded from={usePolled<JournalFile[]>('/console/api/journals')}>
        {(rows): Children => (
          <Table
            rows={rows}
            columns={FILES}
            keyOf={({ file }): string => file}
            empty="Nothing has been recorded. Use --record FILE, or record: true in mortise.yaml."
          />
        )}
      </Loaded>
    </>
  )
}

export function Journal({ id }: { id: string }): VNode {
  return (
    <Paged title="Journal" id={id}>
      {(rows): Children => (
        <Table rows={rows} columns={ENTRIES} keyOf={({ seq }): number => seq} empty="It ends before this entry." />
      )}
    </Paged>
  )
}
