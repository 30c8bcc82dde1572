import { describe } from '../runtime/failure.ts'
import { entries, log } from '../runtime/host.ts'

/** Deeper than this, a value is shown as `[Object]`, which also ends a cycle. */
const MAX_DEPTH = 4
const MAX_ITEMS = 100

function show(value: unknown, depth = 0): string {
  if (typeof value === 'string') return depth ? JSON.stringify(value) : value
  if (typeof value === 'bigint') return `${value}n`
  if (typeof value === 'function') return `[Function ${value.name}]`
  if (typeof value !== 'object' || value === null || value instanceof RegExp) return String(value)
  if (value instanceof Error) return describe(value)
  if (depth > MAX_DEPTH) return '[Object]'
  if (value instanceof Date || value instanceof URL) return String(value.toJSON())
  const inner = (item: unknown): string => show(item, depth + 1)
  if (Symbol.iterator in value && !('next' in value)) {
    return `${Array.isArray(value) ? '' : `${value.constructor?.name} `}[${list(value as Iterable<unknown>, inner)}]`
  }
  const fields = list(Object.entries(value), ([key, item]) => `${key}: ${inner(item)}`)
  return fields ? `{ ${fields} }` : '{}'
}

function list<Item>(items: Iterable<Item>, showItem: (item: Item) => string): string {
  const shown: string[] = []
  for (const item of items) {
    if (shown.length === MAX_ITEMS) return `${shown.join(', ')}, ...`
    shown.push(showItem(item))
  }
  return shown.join(', ')
}

function format(values: unknown[]): string {
  if (typeof values[0] !== 'string' || values.length === 1) return values.map((value) => show(value)).join(' ')
  const [template, ...rest] = values as [string, ...unknown[]]
  const filled = template.replace(/%[sdifoOjc%]/g, (mark) => {
    if (mark === '%%') return '%'
    if (!rest.length) return mark
    const value = rest.shift()
    return mark === '%c' ? '' : show(value)
  })
  return [filled, ...rest.map((value) => show(value))].join(' ')
}

const writer =
  (level: string) =>
  (...values: unknown[]): void => {
    // The top level has no host to write to.
    if (entries.count) log(level, format(values))
  }

const [debug, info, warn, error] = ['debug', 'info', 'warn', 'error'].map(writer)
const ignore = (): void => {}

export const console = {
  ...{ debug, trace: debug, info, log: info, dir: info, table: info, group: info, warn, error },
  ...{ groupEnd: ignore, time: ignore, timeEnd: ignore },
  assert(holds: unknown, ...values: unknown[]): void {
    if (!holds) error('Assertion failed', ...values)
  },
}
