import { Grants } from '../kernel/grants.ts'
import type { Limits } from '../kernel/limits.ts'
import type { Manifest } from '../kernel/manifest.ts'
import { parse } from '../wire/json.ts'
import { isPlain } from '../wire/problem.ts'
import type { PluginEntry } from './project.ts'

/** What one run changes of a project. */
export interface Overrides {
  /** For every plugin. */
  limits?: Partial<Limits>
  placement?: PluginEntry['placement']
  mounts?: Record<string, string>
  /** Only for the plugins that are named, on top of what the project gives them. */
  grant?: string[]
  /** Likewise. Dots in a key lead into nested objects, and the text is JSON or else a string. */
  config?: [key: string, text: string][]
}

export function override(entry: PluginEntry, { limits, placement = entry.placement, mounts }: Overrides): PluginEntry {
  return { ...entry, placement, limits: { ...entry.limits, ...limits }, mounts: { ...entry.mounts, ...mounts } }
}

export function overrideNamed(entry: PluginEntry, overrides: Overrides, manifest: Manifest): PluginEntry {
  const all = (): readonly string[] => new Grants(entry.name ?? manifest.name, manifest, 'all').granted
  const grant = (overrides.grant ?? []).flatMap((words) => (words === 'all' ? all() : words))
  let { config } = entry
  for (const [key, text] of overrides.config ?? []) config = withSetting(config, key.split('.'), text, manifest.config)
  return { ...entry, grant: [...(entry.grant ?? []), ...grant], config }
}

const asMap = (value: unknown): Record<string, unknown> =>
  typeof value === 'object' && value !== null && isPlain(value) ? value : {}

function withSetting(map: unknown, [key, ...rest]: string[], text: string, schema: unknown): Record<string, unknown> {
  const { properties, additionalProperties } = asMap(schema)
  // A map of texts has nothing below it for a dot to lead into.
  if (asMap(additionalProperties).type === 'string' && !asMap(properties)[key]) {
    return { ...asMap(map), [[key, ...rest].join('.')]: text }
  }
  const below = asMap(properties)[key]
  const value = rest.length ? withSetting(asMap(map)[key], rest, text, below) : settingOf(text, asMap(below))
  return { ...asMap(map), [key]: value }
}

/** Where the schema wants a string, `1.10` and `true` are strings too. */
function settingOf(text: string, { type, format }: Record<string, unknown>): unknown {
  if (type === 'string' && format !== 'binary' && !/^".*"$/s.test(text)) return text
  try {
    return parse(text, 'input')
  } catch {
    return text
  }
}
