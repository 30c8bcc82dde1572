// What several pages are made of. All text goes in as text: nothing here makes markup from a string.
import type { ComponentChildren as Children, VNode } from 'preact'
import { printable } from '../../../wire/printable.ts'
import { clip } from '../../../wire/problem.ts'
import { formatDuration } from '../../../wire/units.ts'
import type { Polled } from './api.ts'

/** A value may take megabytes, which no page lays out in good time. */
const MAX_SHOWN = 100_000

export const timeOf = (at: number): string => new Date(at).toLocaleTimeString()
export const dateOf = (at: number): string => new Date(at).toLocaleString()
export const durationOf = (ms: number): string => (ms < 1 ? `${Math.round(ms * 1000)} µs` : formatDuration(ms))
export const oneLine = (value: unknown): string =>
  printable(clip(typeof value === 'string' ? value : (JSON.stringify(value) ?? ''), 300))

export function Link({ to, id, children }: { to: string; id: string; children?: Children }): VNode {
  return <a href={`#/${to}/${encodeURIComponent(id)}`}>{children ?? id}</a>
}

export function Badge({
  tone = 'plain',
  children,
}: {
  tone?: 'plain' | 'good' | 'warn' | 'bad'
  children: Children
}): VNode {
  return <span class={`badge ${tone}`}>{children}</span>
}

export function Alert({ text }: { text: string | undefined }): VNode | null {
  return text ? <p role="alert">{printable(text, { multiline: true })}</p> : null
}

/** A string as it is, and any other value as JSON. */
export function Value({ of }: { of: unknown }): VNode {
  const text = typeof of === 'string' ? of : (JSON.stringify(of, undefined, 2) ?? '')
  return <pre>{printable(clip(text, MAX_SHOWN), { multiline: true })}</pre>
}

/** One line that opens to a whole value. */
export function Folded({ line, value }: { line: Children; value: unknown }): VNode {
  return (
    <details>
      <summary>{line}</summary>
      <Value of={value} />
    </details>
  )
}

/** What has been loaded, under the reason why it may be out of date. */
export function Loaded<Value>({ from, children }: { from: Polled<Value>; children(value: Value): Children }): VNode {
  return (
    <>
      <Alert text={from.error} />
      {from.value !== undefined && children(from.value)}
    </>
  )
}

export function Check({ label, on, set }: { label: string; on: boolean; set(on: boolean): void }): VNode {
  return (
    <label class="check">
      <input type="checkbox" checked={on} onChange={(event): void => set(event.currentTarget.checked)} /> {label}
    </label>
  )
}

/** A `number` is set to the right, and a `wide` column takes the room that is left. */
export type Column<Row> = [heading: string, cell: (row: Row) => Children, kind?: 'number' | 'wide']

interface TableProps<Row> {
  rows: Row[]
  columns: Column<Row>[]
  keyOf(row: Row): unknown
  empty?: string
}

export function Table<Row>({ rows, columns, keyOf, empty }: TableProps<Row>): VNode {
  if (rows.length === 0) return <p class="card faint">{empty}</p>
  return (
    <div class="card table">
      <table>
        <thead>
          <tr>
            {columns.map(([heading, , kind]) => (
              <th key={heading} class={kind}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(([heading, cell, kind]) => (
                <td key={heading} class={kind}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  )
}
