import { Grants } from '../kernel/grants.ts'
import type { Capability, Manifest } from '../kernel/manifest.ts'
import { describePermission } from '../kernel/permission.ts'
import type { Inspection } from '../platform/loader.ts'
import { printable } from '../wire/printable.ts'
import { clip } from '../wire/problem.ts'
import { formatCount, formatDuration, formatSize } from '../wire/units.ts'

const EFFECTS = { none: 'has no effects', read: 'only reads', write: 'may change things' }
const INSTANCES = {
  single: 'One instance keeps its state, and takes calls in order.',
  pool: 'Several instances take calls at once.',
  'per-call': 'Every call starts afresh.',
}
const FORMATS: Record<string, (limit: number) => string> = {
  memory: formatSize,
  storage: formatSize,
  timeout: formatDuration,
  idle: formatDuration,
}

/** An author's words, too short to push the rest off the screen. */
const quote = (text: string): string => clip(text.replace(/\s+/g, ' ').trim(), 200)

export const section = (title: string, lines: string[]): string[] =>
  lines.length ? ['', title, ...lines.map((line) => `  ${line}`)] : []

function columns(rows: [string, string][]): string[] {
  const width = Math.min(40, Math.max(0, ...rows.map(([left]) => left.length)))
  return rows.map(([left, right]) => `${left.padEnd(width)}  ${right}`.trimEnd())
}

/** The outline of a schema, as in `{ text: string, width?: integer }`. */
function outline(schema: unknown, depth = 0): string {
  const { type, format, properties, required, items, anyOf, const: constant, enum: options } = Object(schema)
  if (Array.isArray(anyOf) && depth < 3) return anyOf.map((option) => outline(option, depth + 1)).join(' | ')
  if (constant !== undefined) return JSON.stringify(constant)
  if (format === 'binary') return 'bytes'
  if (Array.isArray(options)) return options.map((option) => JSON.stringify(option)).join(' | ')
  if (items && depth < 2) return `list of ${outline(items, depth)}`.replace(/(list of ){3,}/, 'list of lists of ')
  if (!properties || depth >= 2) return [type ?? 'any value'].flat().join(' | ')
  const mark = (name: string): string => (Array.isArray(required) && required.includes(name) ? '' : '?')
  const fields = Object.entries(properties).map(([name, field]) => `${name}${mark(name)}: ${outline(field, depth + 1)}`)
  return `{ ${fields.join(', ')} }`
}

function offer({ id, description, input, output, effects }: Capability): string[] {
  const details = [description, input && `takes ${outline(input)}`, output && `gives ${outline(output)}`]
  return [`${id} (says that it ${EFFECTS[effects]})`, ...details.flatMap((line) => (line ? `  ${quote(line)}` : []))]
}

function about({ name, version, description, author, license, homepage }: Manifest): string[] {
  const credits = [author && `by ${author}`, license, homepage].filter(Boolean).join(', ')
  return [`${name} ${version}`, ...[description, credits].flatMap((line) => (line ? `  ${quote(line)}` : []))]
}

/** What a plugin offers, asks for and imports, in plain words. */
export function describePlugin({ manifest, hash, kind, asks, imports, withheld }: Inspection): string {
  const { capabilities, depends, emits, listens, limits, config, instances } = manifest
  const lowered = Object.entries(limits).map(([name, limit]) => `${name} ${(FORMATS[name] ?? formatCount)(limit)}`)
  const ungranted = new Grants(manifest.name, manifest)
  const needed = asks.filter((words) => !ungranted.allows(words))
  const topics = [...emits.map((topic) => `emit:${topic}`), ...listens.map((topic) => `listen:${topic}`)]
  const free = [...manifest.permissions, ...topics].filter((words) => !needed.includes(words)).map(describePermission)
  const asked = columns(needed.map((words) => [words, describePermission(words)]))
  return [
    ...about(manifest),
    ...section('It offers', capabilities.length ? capabilities.flatMap(offer) : ['no capabilities']),
    ...section(
      'It exports, and does not offer',
      withheld.map(({ name, reason }) => `${quote(name)}: ${reason}`),
    ),
    ...section('It asks for', asked.length ? asked : ['nothing that needs a grant']),
    ...section('With no grant, it may', free),
    ...section('It depends on', columns(depends.map(({ name, version }) => [name, version.replace(/^\*$/, '')]))),
    ...section('Its configuration is', config ? [quote(outline(config))] : []),
    ...section('It imports', imports.map(quote)),
    ...section('How it runs', [
      INSTANCES[instances],
      ...(lowered.length ? [`It limits itself to ${lowered.join(', ')}.`] : []),
      `Its binary is of the kind ${kind}, with the SHA-256 ${hash}`,
    ]),
  ]
    .map((line) => printable(line))
    .join('\n')
}
